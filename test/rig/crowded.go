package rig

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/store"
)

// The sizes of a Crowded installation.
const (
	ManyKeys    = 100_000
	ManyBans    = 1_000_000
	ManyChanges = 50_000
)

// BannedAddress is the target of one of its bans.
func BannedAddress(n int) string { return fmt.Sprintf("10.%d.%d.%d", n*7>>16, n*7>>8&255, n*7&255) }

// Crowded returns an installation in which every key has spent today, and twenty in each hour of the month.
func Crowded(t testing.TB) *Stack {
	s := Start(t, "{plans: [{name: free}], models: [{name: a, price: {input: 1, output: 2}}, {name: b, price: {input: 3, output: 9}}]}")
	s.SetTime(Epoch.AddDate(0, 0, 20))
	var keys, bans strings.Builder
	var calls []store.PastCall
	call := func(n int, at time.Time) {
		calls = append(calls, store.PastCall{Time: at, Secret: fmt.Sprint("secret-of-", n), Route: "default", Model: []string{"a", "b"}[rand.IntN(2)], Estimate: 900, Input: 1000, Output: 1 + rand.Int64N(500)})
	}
	for at := s.Now().AddDate(0, 0, -29); at.Before(s.Now()); at = at.Add(time.Hour) {
		for n := range 20 {
			call(n, at)
		}
	}
	for n := range ManyKeys {
		fmt.Fprintf(&keys, "customer-%d-prod,free,secret-of-%d\n", n, n)
		call(n, s.Now())
	}
	for n := range ManyBans {
		fmt.Fprintln(&bans, BannedAddress(n))
	}
	s.Do(http.MethodPost, "/key-imports", YAML("name,plan,secret\n"+keys.String()))
	c := s.Daemon.Control()
	require.NoError(t, c.Store.PlayCalls(context.Background(), c.Rules().Policy, calls))
	s.Do(http.MethodPost, "/ban-imports", YAML(bans.String()))
	for n := range ManyChanges {
		require.NoError(t, c.Store.AddChange(context.Background(), access.Change{Time: s.Now(), By: "admin", Action: "ban.add", Target: BannedAddress(n)}))
	}
	require.Equal(t, ManyKeys, Call[control.Spend](s, http.MethodGet, "/spend", nil).Keys.Total)
	require.Equal(t, ManyBans, Call[api.Overview](s, http.MethodGet, "/overview", nil).Bans)
	s.RunJobs()
	return s
}
