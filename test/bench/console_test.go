package bench_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tideweir/tideweir/test/rig"
)

func BenchmarkConsole(b *testing.B) {
	const tries = 100
	s := rig.Crowded(b)
	rows := []string{"Call|Median ms|95th percentile ms"}
	timed := func(name string, path func() string) {
		var millis []float64
		for first := time.Now(); len(millis) < tries && time.Since(first) < 10*time.Second; {
			began := time.Now()
			s.Do(http.MethodGet, path(), nil)
			millis = append(millis, time.Since(began).Seconds()*1000)
		}
		slices.Sort(millis)
		rows = append(rows, fmt.Sprintf("%s|%.1f|%.1f", name, median(millis), millis[len(millis)*95/100]))
	}
	fixed := func(path string) func() string { return func() string { return path } }
	upTo := func(path string, n int) func() string { return func() string { return fmt.Sprint(path, rand.IntN(n)) } }

	type operation struct{ Parameters []struct{ Required bool } }
	paths := rig.Call[struct {
		Paths map[string]map[string]operation
	}](s, http.MethodGet, "/openapi.json", nil).Paths
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		get, found := paths[path]["get"]
		isDownload := strings.Contains(path, ".")
		if path = strings.TrimPrefix(path, "/api/v1"); found && !isDownload && !slices.ContainsFunc(get.Parameters, func(p struct{ Required bool }) bool { return p.Required }) {
			if _, err := s.API.Do(b.Context(), http.MethodGet, path, nil); err != nil {
				rows = append(rows, fmt.Sprintf("%s: %v||", path, err))
				continue
			}
			timed(path, fixed(path))
		}
	}
	timed("A day of traffic", fixed("/traffic?step=60&points=1440"))
	timed("Any page of keys", upTo("/keys?offset=", rig.ManyKeys))
	timed("Keys by a part of the name", upTo("/keys?q=er-", rig.ManyKeys))
	timed("The same, matching all", upTo("/keys?q=prod&offset=", rig.ManyKeys))
	timed("Any page of today's spend", upTo("/spend?offset=", rig.ManyKeys))
	timed("The month's ten dearest keys", fixed("/spend?period=month"))
	timed("Any page of bans", upTo("/bans?offset=", rig.ManyBans))
	timed("The bans on an address", func() string { return "/bans?q=" + rig.BannedAddress(rand.IntN(rig.ManyBans)) })
	timed("Any page of the bans in a /8", upTo("/bans?q=10.&offset=", rig.ManyBans))
	timed("Why an address is blocked", func() string { return "/decisions?q=" + rig.BannedAddress(rand.IntN(rig.ManyBans)) })
	timed("Any page of the audit trail", upTo("/audit?offset=", rig.ManyChanges))
	timed("A search of it", upTo("/audit?q=10.0.", 256))
	printTable("The console's calls, with 100,000 keys that have spent today and 1 million bans", rows...)
}
