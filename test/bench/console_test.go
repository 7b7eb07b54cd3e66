package bench_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/test/rig"
)

const manyKeys, manyBans, manyChanges = 100_000, 1_000_000, 50_000

func bannedAddress(n int) string { return fmt.Sprintf("10.%d.%d.%d", n*7>>16, n*7>>8&255, n*7&255) }

// crowded returns an installation in which every key has spent today, and twenty in each hour of the month.
func crowded(b *testing.B) *rig.Stack {
	s := rig.Start(b, "{plans: [{name: free}], models: [{name: a, price: {input: 1, output: 2}}, {name: b, price: {input: 3, output: 9}}]}")
	s.SetTime(rig.Epoch.AddDate(0, 0, 20))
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
	for n := range manyKeys {
		fmt.Fprintf(&keys, "customer-%d-prod,free,secret-of-%d\n", n, n)
		call(n, s.Now())
	}
	for n := range manyBans {
		fmt.Fprintln(&bans, bannedAddress(n))
	}
	s.Do(http.MethodPost, "/key-imports", rig.YAML("name,plan,secret\n"+keys.String()))
	c := s.Daemon.Control()
	require.NoError(b, c.Store.PlayCalls(context.Background(), c.Rules().Policy, calls))
	s.Do(http.MethodPost, "/ban-imports", rig.YAML(bans.String()))
	for n := range manyChanges {
		require.NoError(b, c.Store.AddChange(context.Background(), access.Change{Time: s.Now(), By: "admin", Action: "ban.add", Target: bannedAddress(n)}))
	}
	require.Equal(b, manyKeys, rig.Call[control.Spend](s, http.MethodGet, "/spend", nil).Keys.Total)
	require.Equal(b, manyBans, rig.Call[api.Overview](s, http.MethodGet, "/overview", nil).Bans)
	s.RunJobs()
	return s
}

func BenchmarkConsole(b *testing.B) {
	const tries = 100
	s := crowded(b)
	rows := []string{"Call|Median ms|95th percentile ms"}
	timed := func(name string, path func() string) {
		millis := make([]float64, tries)
		for i := range millis {
			began := time.Now()
			s.Do(http.MethodGet, path(), nil)
			millis[i] = time.Since(began).Seconds() * 1000
		}
		slices.Sort(millis)
		rows = append(rows, fmt.Sprintf("%s|%.1f|%.1f", name, median(millis), millis[tries*95/100-1]))
	}
	fixed := func(path string) func() string { return func() string { return path } }
	upTo := func(path string, n int) func() string { return func() string { return fmt.Sprint(path, rand.IntN(n)) } }

	timed("The overview", fixed("/overview"))
	timed("A day of traffic", fixed("/traffic?step=60&points=1440"))
	timed("Any page of keys", upTo("/keys?offset=", manyKeys))
	timed("Keys by a part of the name", upTo("/keys?q=er-", manyKeys))
	timed("The same, matching all", upTo("/keys?q=prod&offset=", manyKeys))
	timed("Any page of today's spend", upTo("/spend?offset=", manyKeys))
	timed("The month's ten dearest keys", fixed("/spend?period=month"))
	timed("Any page of bans", upTo("/bans?offset=", manyBans))
	timed("The bans on an address", func() string { return "/bans?q=" + bannedAddress(rand.IntN(manyBans)) })
	timed("Any page of the bans in a /8", upTo("/bans?q=10.&offset=", manyBans))
	timed("Why an address is blocked", func() string { return "/decisions?q=" + bannedAddress(rand.IntN(manyBans)) })
	timed("Any page of the audit trail", upTo("/audit?offset=", manyChanges))
	timed("A search of it", upTo("/audit?q=10.0.", 256))
	printTable("The console's calls, with 100,000 keys that have spent today and 1 million bans", rows...)
}
