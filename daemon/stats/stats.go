// Package stats holds the counts from which reports and trials are drawn.
package stats

import (
	"time"

	"github.com/tideweir/tideweir/daemon/trial"
)

// Retention is how long hourly counts and lists of limited clients are kept.
const Retention = 60 * 24 * time.Hour

// Metric names a count.
type Metric string

// Requests, by what was done with them. Shadow mode's would-be refusals are among the admitted too.
const (
	Admitted    Metric = "admitted"
	Throttled   Metric = "throttled"
	Shed        Metric = "shed"
	Challenged  Metric = "challenged"
	Solved      Metric = "solved"
	Banned      Metric = "banned"
	WouldRefuse Metric = "would_refuse"
	// Missed counts the requests that were admitted while the backend suffered under a surge.
	Missed Metric = "missed"
)

// Clients, each counted when a spell of being limited ends.
const (
	Limited Metric = "limited"
	// GaveUp counts those that left after a few refusals, as a person does and a script does not.
	GaveUp Metric = "gave_up"
	// FalsePositives counts those that gave up, that solved a challenge, or that were regulars and did not go on to be banned.
	FalsePositives Metric = "false_positives"
)

// Other counts.
const (
	Conversions    Metric = "conversions"
	OverloadMillis Metric = "overload_ms"
	DefenceMillis  Metric = "defence_ms"
)

// The thresholds last seen in an hour, in millionths of a request a second. They are set, not added.
const (
	ClientLimit Metric = "client_limit"
	TotalLimit  Metric = "total_limit"
)

// Counts is some metrics' values.
type Counts map[Metric]int64

// Add adds other to c.
func (c Counts) Add(other Counts) {
	for metric, count := range other {
		c[metric] += count
	}
}

// Refused sums the requests that were turned away.
func (c Counts) Refused() int64 { return c[Throttled] + c[Shed] + c[Challenged] + c[Banned] }

// Cell is one route, or the site when Route is empty, in the hour that starts at a Unix time.
type Cell struct {
	Hour  int64
	Route string
}

// Refusal is one way in which a client was refused, or would have been.
type Refusal struct {
	Client string `json:"client"`
	Route  string `json:"route"`
	Action string `json:"action"`
	Shadow bool   `json:"shadow"`
}

// RefusalCount is how many requests met one Refusal.
type RefusalCount struct {
	Refusal
	Requests int64 `json:"requests"`
}

// Delta is what has been counted since the last one was stored.
type Delta struct {
	Cells    map[Cell]Counts
	Arms     map[trial.Arm]Counts
	Refusals map[Refusal]int64
}

// NewDelta returns an empty delta.
func NewDelta() Delta {
	return Delta{map[Cell]Counts{}, map[trial.Arm]Counts{}, map[Refusal]int64{}}
}

// Count adds to a metric of a cell, and of an arm if there is one.
func (d Delta) Count(cell Cell, arm trial.Arm, metric Metric, count int64) {
	if d.Cells[cell] == nil {
		d.Cells[cell] = Counts{}
	}
	d.Cells[cell][metric] += count
	if arm != "" {
		if d.Arms[arm] == nil {
			d.Arms[arm] = Counts{}
		}
		d.Arms[arm][metric] += count
	}
}

// HourOf returns the start of the hour on a zone's wall clock, in Unix time.
func HourOf(at time.Time, location *time.Location) int64 {
	_, offset := at.In(location).Zone()
	return at.Unix() - (at.Unix()+int64(offset))%3600
}
