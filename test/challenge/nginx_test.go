package challenge_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tideweir/tideweir/test/rig"
)

func TestAChallengeNeedsNoPathOutsideTheGuardedLocation(t *testing.T) {
	t.Parallel()
	_, node := defended(t, rig.Conf{Server: `
location ~ /\.              { deny all; }
location ~ ^/(?!app/|_rig/) { return 404; }`})
	v := newcomer()
	assert.Equal(t, 404, v.get(node, "/elsewhere").Status)
	assert.NotRegexp(t, `(src|href|action)=["']?[/h]`, v.get(node, "/app/").Body)
	assert.Equal(t, 200, v.withPass(t, node, "/app/").get(node, "/app/").Status)
}
