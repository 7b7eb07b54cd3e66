package flood_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/remote"
	"github.com/tideweir/tideweir/test/rig"
)

func plain(text string) remote.Raw {
	return remote.Raw{ContentType: "text/plain", Content: []byte(text)}
}

func TestAnImportedListIsEnforcedAndShortensNoBan(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, "{}")
	node := s.Nginx(rig.Conf{})
	put(s, "bans", mallory, "")
	assert.Contains(t, s.Refused(http.MethodPost, "/ban-imports", plain(bob+"\noops")).Error(), "line 2")

	result := rig.Call[control.ListImport](s, http.MethodPost, "/ban-imports?duration=1h&reason=feed", plain(mallory+"\n"+alice+"\n2001:db8::/32 # botnet\n"+alice))
	assert.Equal(t, control.ListImport{Added: 2, Covered: 2}, result)
	s.Sync()
	answers := func() []int {
		return []int{node.Get(mallory, "/").Status, node.Get(alice, "/").Status, node.Get("2001:db8:1::1", "/").Status, node.Get(bob, "/").Status}
	}
	assert.Equal(t, []int{403, 403, 403, 200}, answers())
	assert.Contains(t, why(s, alice).Status, "feed")
	assert.Contains(t, why(s, "2001:db8::1").Status, "botnet")
	s.Advance(61 * time.Minute)
	assert.Equal(t, []int{403, 200, 200, 200}, answers())
}

func TestAnExportedListImportsAsItWas(t *testing.T) {
	t.Parallel()
	from, to := rig.Start(t, "{}"), rig.Start(t, "{}")
	from.Do(http.MethodPost, "/bans", rig.Object{"target": "2001:db8::1/128", "reason": "=1+1"})
	from.Do(http.MethodPost, "/bans", rig.Object{"target": "192.0.2.0/24", "reason": "扫描, \"twice\"", "duration": "2h"})
	assert.Equal(t, "192.0.2.0/24\n2001:db8::1/128\n", string(from.Do(http.MethodGet, "/bans.txt", nil)))

	table := string(from.Do(http.MethodGet, "/bans.csv", nil))
	assert.Contains(t, table, "2001:db8::1/128,,'=1+1\n")
	result := rig.Call[control.ListImport](to, http.MethodPost, "/ban-imports", plain(table+"192.0.2.9,2020-01-01,\n"))
	assert.Equal(t, control.ListImport{Added: 2, Expired: 1}, result)
	assert.Equal(t, table, string(to.Do(http.MethodGet, "/bans.csv", nil)))
	assert.Equal(t, "=1+1", why(to, "2001:db8::1").Verdicts[0].Reason)
}
