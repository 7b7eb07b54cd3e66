package agent

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tideweir/tideweir/daemon/activity"
	"github.com/tideweir/tideweir/daemon/policy"
)

// CallerSummary is a caller in one line.
type CallerSummary struct {
	Caller string    `json:"caller" doc:"A key's id, or the address of a client without one"`
	Name   string    `json:"name,omitempty" doc:"The key's"`
	Routes []string  `json:"routes"`
	From   time.Time `json:"from" doc:"The figures cover the caller's last 60 minutes with requests"`
	Last   time.Time `json:"last"`
	Counts
	Score     float64 `json:"score" doc:"The mean"`
	Waited    float64 `json:"waited" doc:"Mean seconds in the queue, of the requests that were queued"`
	Strongest string  `json:"strongest,omitempty" doc:"The dimension with the highest mean"`
}

// CallerReport is what can be handed to a caller's owner.
type CallerReport struct {
	CallerSummary
	Dimensions []string  `json:"dimensions" doc:"The order of every vector"`
	Vector     []float64 `json:"vector" doc:"The mean"`
	HeatMap    []HeatRow `json:"heat_map" doc:"Oldest first; minutes without requests are left out"`
	Advice     []string  `json:"advice"`
}

// HeatRow is the means of one minute.
type HeatRow struct {
	Minute   time.Time `json:"minute"`
	Requests int32     `json:"requests"`
	Score    float64   `json:"score"`
	Vector   []float64 `json:"vector"`
}

func share(sum float32, count int32) float64 {
	return math.Round(100*float64(sum)/float64(max(count, 1))) / 100
}

func meanVector(sums activity.Vector, count int32) []float64 {
	vector := make([]float64, len(sums))
	for i, sum := range sums {
		vector[i] = share(sum, count)
	}
	return vector
}

func (c *Caller) summary(total Minute) CallerSummary {
	s := CallerSummary{
		Caller: c.ID, Routes: slices.Clone(c.Routes), From: time.Unix(c.Minutes[0].Start, 0).UTC(), Last: c.Last,
		Counts: total.Counts, Score: share(total.Score, total.Requests), Waited: share(total.Waited, total.Queued),
	}
	if most := slices.Max(total.Vector[:]); most > 0 {
		s.Strongest = policy.Dimensions[slices.Index(total.Vector[:], most)]
	}
	return s
}

// Report returns a caller's report, or nil if it is not known. Its advice uses the policy's field names.
func (c *Callers) Report(id string, routeNamed func(string) *policy.Route) *CallerReport {
	caller := c.byID[id]
	if caller == nil {
		return nil
	}
	total := caller.total()
	r := &CallerReport{CallerSummary: caller.summary(total), Dimensions: policy.Dimensions[:], Vector: meanVector(total.Vector, total.Requests)}
	for _, m := range caller.Minutes {
		r.HeatMap = append(r.HeatMap, HeatRow{time.Unix(m.Start, 0).UTC(), m.Requests, share(m.Score, m.Requests), meanVector(m.Vector, m.Requests)})
	}
	var fields policy.AgentFields
	if route := routeNamed(caller.Routes[0]); route != nil {
		fields = route.Agent.Fields
	}
	r.Advice = advise(total, fields)
	return r
}

// shades run from 0 to 1. They are ASCII, which keeps its width in every mail client.
const shades = " .:-=+*#%@"

// Text returns the report as plain text.
func (r *CallerReport) Text() string {
	var text strings.Builder
	who := r.Caller
	if r.Name != "" {
		who = fmt.Sprintf("%q (%s)", r.Name, r.Caller)
	}
	const layout = "2006-01-02 15:04"
	fmt.Fprintf(&text, "Caller %s on %s, from %s to %s UTC\n", who, strings.Join(r.Routes, ", "), r.From.Format(layout), r.Last.UTC().Format(layout))
	fmt.Fprintf(&text, "%d requests, with a mean score of %.2f. %d were queued, for %.1f s on average; %d degraded, %d refused.\n",
		r.Requests, r.Score, r.Queued, r.Waited, r.Degraded, r.Refused)
	if r.WouldQueue > 0 {
		fmt.Fprintf(&text, "%d would have been queued but for shadow mode.\n", r.WouldQueue)
	}
	fmt.Fprintf(&text, "\nEach dimension's mean, then a column for each minute with requests, from 0 to 1 as [%s]\n\n", shades)
	for i, name := range r.Dimensions {
		fmt.Fprintf(&text, "  %-15s %.2f |", name, r.Vector[i])
		for _, row := range r.HeatMap {
			text.WriteByte(shades[min(int(math.Ceil(row.Vector[i]*float64(len(shades)-1))), len(shades)-1)])
		}
		text.WriteString("|\n")
	}
	if len(r.Advice) > 0 {
		fmt.Fprintf(&text, "\nAdvice\n  - %s\n", strings.Join(r.Advice, "\n  - "))
	}
	return text.String()
}
