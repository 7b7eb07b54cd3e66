package posture

import (
	"fmt"
	"time"

	"github.com/tideweir/tideweir/daemon/policy"
)

// SignalLife is how long a pushed signal counts.
const SignalLife = 30 * time.Second

// Signal is what a backend says of its own load. Shares are from 0 to 1.
type Signal struct {
	Source        string    `json:"source,omitempty" maxLength:"100" doc:"Who is reporting; each source's latest signal counts"`
	Route         string    `json:"route,omitempty" maxLength:"100" doc:"By default the whole site"`
	Time          time.Time `json:"time,omitzero" required:"false" doc:"When it was measured; by default now. It counts for 30 seconds"`
	CPU           *float64  `json:"cpu,omitempty" minimum:"0" maximum:"1" doc:"Share in use, from 0 to 1"`
	Memory        *float64  `json:"memory,omitempty" minimum:"0" maximum:"1" doc:"Share in use, from 0 to 1"`
	DBConnections *float64  `json:"db_connections,omitempty" minimum:"0" maximum:"1" doc:"Share of the pool in use, from 0 to 1"`
	QueueDepth    *int64    `json:"queue_depth,omitempty" minimum:"0"`
}

// HasLoad reports whether the signal says anything about load.
func (s Signal) HasLoad() bool {
	return s.CPU != nil || s.Memory != nil || s.DBConnections != nil || s.QueueDepth != nil
}

// FreshAt reports whether the signal still counts.
func (s Signal) FreshAt(now time.Time) bool { return now.Sub(s.Time).Abs() < SignalLife }

// ApplyTo adds what the signal says to a reading.
func (s Signal) ApplyTo(r *Reading, rules policy.Posture) {
	if rules.QueueDepth > 0 && s.QueueDepth != nil && *s.QueueDepth >= int64(rules.QueueDepth) && !r.Overloaded {
		r.Suffering = fmt.Sprintf("the backend reports a queue of %d", *s.QueueDepth)
	}
	for _, gauge := range []struct {
		name  string
		share *float64
	}{{"memory", s.Memory}, {"CPU", s.CPU}, {"database connections", s.DBConnections}} {
		if gauge.share != nil && *gauge.share >= float64(rules.Load) && !r.Overloaded {
			r.Suffering = fmt.Sprintf("the backend reports %s at %.0f%%", gauge.name, 100**gauge.share)
			// Full memory is often just a cache, so by itself it never sheds anyone.
			r.Overloaded = gauge.share != s.Memory && *gauge.share >= float64(rules.Overload)
		}
	}
}
