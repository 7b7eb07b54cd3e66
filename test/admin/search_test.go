package admin_test

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/verdict"
	"github.com/tideweir/tideweir/test/rig"
)

// names reads a whole list two items at a time.
func names[T any](t *testing.T, s *rig.Stack, path string, name func(T) string) string {
	t.Helper()
	var all []string
	for {
		page := get[api.List[T]](s, fmt.Sprint(path, "&limit=2&offset=", len(all)))
		for _, item := range page.Items {
			all = append(all, name(item))
		}
		if len(page.Items) < 2 {
			require.Len(t, all, page.Total, path)
			return strings.Join(all, " ")
		}
	}
}

func TestBansAreFoundByAnyAddressOrRangeThatTheyTouch(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	s.Do(http.MethodPost, "/ban-imports", rig.YAML("203.0.0.0/16\n203.0.113.0/25\n203.0.113.9\n203.0.113.255\n203.0.114.0\n203.1.0.1\n2001:db8:0:7::1\n2001:db8::/32\n"))
	s.Do(http.MethodPost, "/allows", rig.Object{"target": "203.0.113.10"})
	automatic := verdict.New(verdict.Ban, netip.MustParsePrefix("198.51.100.7/32"), s.Now(), time.Minute)
	automatic.Automatic = true
	require.NoError(t, s.Daemon.Control().Store.PutVerdicts(context.Background(), automatic, automatic.OnDevice("0a0b0c0d")))
	found := func(path string) string { return names(t, s, path, func(v verdict.Verdict) string { return v.Target }) }

	for query, want := range map[string]string{
		"203.0.113.9":      "203.0.0.0/16 203.0.113.0/25 203.0.113.9",
		"203.0.113":        "203.0.0.0/16 203.0.113.0/25 203.0.113.9 203.0.113.255",
		"203.0.113.128/25": "203.0.0.0/16 203.0.113.255",
		"203.":             "203.0.0.0/16 203.0.113.0/25 203.0.113.9 203.0.113.255 203.0.114.0 203.1.0.1",
		"2001:db8:0:7::2":  "2001:db8::/32 2001:db8:0:7::/64",
		"198.51.100.7":     "198.51.100.7 198.51.100.7",
		"192.0.2.1":        "",
	} {
		assert.Equal(t, want, found("/bans?q="+url.QueryEscape(query)), query)
	}
	assert.Equal(t, "203.0.113.10", found("/allows?q=203.0"))
	assert.Contains(t, s.Refused(http.MethodGet, "/bans?q=300.1", nil).Error(), "not an address")

	assert.Equal(t, "198.51.100.7 198.51.100.7", found("/bans?automatic=true"))
	s.Do(http.MethodPost, "/bans", rig.Object{"target": "198.51.100.7", "duration": "1m"})
	assert.Equal(t, "198.51.100.7", found("/bans?automatic=true"), "an admin has taken one over")
	s.Advance(2 * time.Minute)
	assert.Empty(t, found("/bans?automatic=true")+found("/bans?q=198"))
}

func TestTheAuditTrailIsSearchedAStretchAtATime(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	s.Do(http.MethodPost, "/bans", rig.Object{"target": "192.0.2.7", "reason": `Said "<Hi>" 你好`})
	s.Do(http.MethodPost, "/allows", rig.Object{"target": "192.0.2.8"})
	for query, want := range map[string]string{`"<hi>" 你`: "ban.add", "192.0.2": "allow.add ban.add", "target": ""} {
		assert.Equal(t, want, names(t, s, "/audit?q="+url.QueryEscape(query), func(c access.Change) string { return c.Action }))
	}
	filler := make([]redis.Z, 9999)
	for i := range filler {
		filler[i] = redis.Z{Score: float64(1000 + i), Member: fmt.Sprintf(`{"filler": %d}`, i)}
	}
	require.NoError(t, s.Redis.ZAdd(context.Background(), "tw:{ctl}:audit", filler...).Err())
	first := get[api.Changes](s, "/audit?q=192.0.2")
	rest := get[api.Changes](s, fmt.Sprint("/audit?q=192.0.2&from=", first.Next))
	assert.Equal(t, []any{1, "ban.add", 0}, []any{first.Total, rest.Items[0].Action, rest.Next})
}

func TestAlertsAreListedByKindAndWhileOpen(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	for _, length := range []string{"1m", "1h"} {
		s.Do(http.MethodPut, "/posture", rig.Object{"level": "defence", "duration": length})
		s.Advance(2 * time.Minute)
	}
	open := func(query string) string {
		return names(t, s, "/alerts?"+query, func(a api.AlertState) string { return fmt.Sprint(a.Open) })
	}
	assert.Equal(t, []string{"true false", "true", "true", ""}, []string{open("kind=defence"), open("open=true"), open("open=true&kind=defence"), open("kind=botnet")})
	assert.EqualValues(t, 1, s.Metric("tideweir_open_alerts", `kind="defence"`))
	assert.EqualValues(t, 2, s.Metric("tideweir_site_posture"))

	s.Advance(100 * 24 * time.Hour)
	assert.Empty(t, s.Redis.Keys(context.Background(), "tw:{ctl}:alert*").Val(), "no index outlives its alerts")
}
