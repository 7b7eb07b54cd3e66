package replay

import (
	"net/http"
	"time"

	"github.com/tideweir/tideweir/daemon/accesslog"
	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/judge"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/risk"
	"github.com/tideweir/tideweir/daemon/threshold"
)

// Memory is what a daemon would know of the clients and the site's norms, had it been running through a history.
type Memory struct {
	judge   *judge.Judge
	matcher *policy.Matcher
	traits  Traits
	before  time.Time
}

// NewMemory returns a memory that takes the requests before a time.
func NewMemory(p *policy.Policy, before time.Time) *Memory {
	rules := threshold.Rules{}.WithPolicy(enforced(p))
	return &Memory{judge: judge.New(&rules, risk.NewAssessor()), matcher: policy.NewMatcher(p), before: before}
}

// Add takes in a logged request, unless a limit had turned it away.
func (m *Memory) Add(entry *accesslog.Entry) {
	if !entry.Time.Before(m.before) || entry.Status == http.StatusTooManyRequests {
		return
	}
	r := requestOf(entry)
	route := &m.matcher.Routes[m.matcher.Match(r.Host, r.Method, r.Path)]
	m.judge.Recall(&event.Event{
		Time: r.Time, Client: client.Of(r.Address), Route: policy.RouteID(route.Name), Count: 1,
		Status: uint16(r.Status), Duration: r.Duration, Traits: m.traits.Of(&r),
	})
}

func (m *Memory) assessor() *risk.Assessor {
	if m == nil {
		return risk.NewAssessor()
	}
	m.judge.Restart()
	return m.judge.Assessor
}
