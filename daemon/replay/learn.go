package replay

import (
	"iter"
	"net/http"

	"github.com/tideweir/tideweir/daemon/accesslog"
	"github.com/tideweir/tideweir/daemon/baseline"
	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/policy"
)

// Summarise turns a log into what each of a policy's routes saw in each half-hour.
func Summarise(p *policy.Policy, entries iter.Seq2[int, *accesslog.Entry], emit func(baseline.Summary)) (late uint64) {
	matcher, collector := policy.NewMatcher(p), baseline.NewCollector(p.Calendar(), emit)
	for _, entry := range entries {
		// As in live traffic, what a limit has already turned away is not learned from.
		if entry.Status != http.StatusTooManyRequests {
			route := &matcher.Routes[matcher.Match(entry.Host, entry.Method, entry.Path)]
			collector.Observe(entry.Time, route.Name, uint64(client.Of(entry.Addr).Hash(0)), 1)
		}
	}
	collector.Flush()
	return collector.Late()
}
