package flood_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tideweir/tideweir/test/rig"
)

func TestAClientGetsItsBurstAndNoMore(t *testing.T) {
	t.Parallel()
	node := rig.Start(t, `routes: [{name: login, prefix: /login, limit: {rate: 1/h, burst: 5}}]`).Nginx(rig.Conf{})

	assert.Equal(t, map[int]int{200: 5, 429: 15}, node.Statuses("198.51.100.1", "/login", 20))
	assert.Equal(t, 200, node.Get("198.51.100.2", "/login").Status, "another client")
	assert.Equal(t, 200, node.Get("198.51.100.1", "/other").Status, "another route")
}
