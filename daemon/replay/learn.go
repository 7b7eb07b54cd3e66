package replay

import (
	"iter"
	"net/http"

	"github.com/tideweir/tideweir/daemon/accesslog"
	"github.com/tideweir/tideweir/daemon/baseline"
	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/policy"
)

// Summarise turns a log into what each of a policy's routes saw in each half-hour. The memory may be nil.
func Summarise(p *policy.Policy, entries iter.Seq2[int, *accesslog.Entry], memory *Memory, emit func(baseline.Summary)) (late uint64) {
	matcher, ownRates := policy.NewMatcher(p), map[string]float64{}
	for _, route := range matcher.Routes {
		ownRates[route.Name] = route.Limit.Rate.PerSecond()
	}
	collector := baseline.NewCollector(p.Calendar(), func(route string) float64 { return ownRates[route] }, emit)
	for _, entry := range entries {
		if memory != nil {
			memory.Add(entry)
		}
		route, id := matcher.Routes[matcher.Match(entry.Host, entry.Method, entry.Path)].Name, uint64(client.Of(entry.Addr).Hash(0))
		// As in live traffic, what a limit has already turned away is not learned from.
		if entry.Status == http.StatusTooManyRequests {
			collector.Refuse(entry.Time, route, id, 1)
		} else {
			collector.Observe(entry.Time, route, id, 1)
		}
	}
	collector.Flush()
	return collector.Late()
}
