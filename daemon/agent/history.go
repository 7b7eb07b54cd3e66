package agent

import (
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/activity"
)

const (
	// Step is the length of one point of a route's history.
	Step      = 10 * time.Second
	keptSteps = int(time.Hour / Step)
)

// Band names the band of a score: low is under 0.3, and high is over 0.7.
func Band(score float64) string {
	switch {
	case score < 0.3:
		return "low"
	case score > 0.7:
		return "high"
	}
	return "medium"
}

// RoutePoint is one step of a route's history.
type RoutePoint struct {
	Time    time.Time `json:"time"`
	Low     float64   `json:"low" doc:"Requests a second with a score under 0.3"`
	Medium  float64   `json:"medium" doc:"With a score from 0.3 to 0.7"`
	High    float64   `json:"high" doc:"With a score over 0.7"`
	Queued  float64   `json:"queued" doc:"Requests a second that were queued"`
	Refused float64   `json:"refused"`
	Waiting int       `json:"waiting" doc:"The queue's greatest depth"`
	Running int       `json:"running" doc:"The most requests at the upstream"`
}

// History is a route's last hour, with the rates of each point still as counts.
type History struct{ points []RoutePoint }

func (h *History) at(moment time.Time) *RoutePoint {
	if start := moment.Truncate(Step); len(h.points) == 0 || h.points[len(h.points)-1].Time.Before(start) {
		h.points = append(slices.Delete(h.points, 0, max(0, len(h.points)+1-keptSteps)), RoutePoint{Time: start})
	}
	return &h.points[len(h.points)-1]
}

// Add counts a request.
func (h *History) Add(r *activity.Request, at time.Time) {
	p, counts := h.at(at), countsOf(r.Decision)
	p.Queued, p.Refused = p.Queued+float64(counts.Queued), p.Refused+float64(counts.Refused)
	switch Band(r.Score) {
	case "low":
		p.Low++
	case "high":
		p.High++
	default:
		p.Medium++
	}
}

// Note takes in what is open now.
func (h *History) Note(load activity.Load, now time.Time) {
	p := h.at(now)
	p.Waiting, p.Running = max(p.Waiting, load.Waiting), max(p.Running, load.Running)
}

// Points returns every step of the last hour, oldest first. The last one is still filling.
func (h *History) Points(now time.Time) []RoutePoint {
	points := make([]RoutePoint, keptSteps)
	first := now.Truncate(Step).Add(Step - time.Hour)
	for i := range points {
		points[i].Time = first.Add(time.Duration(i) * Step).UTC()
	}
	for _, p := range h.points {
		if i := int(p.Time.Sub(first) / Step); i >= 0 && i < keptSteps {
			seconds := min(max(now.Sub(p.Time), time.Second), Step).Seconds()
			points[i] = RoutePoint{points[i].Time, p.Low / seconds, p.Medium / seconds, p.High / seconds, p.Queued / seconds, p.Refused / seconds, p.Waiting, p.Running}
		}
	}
	return points
}
