package stats

import (
	"maps"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/event"
)

// Series is one line of the live chart.
type Series int

// Every request is in one series up to Answer. LLMRefused counts again some that the flood guard let through.
const (
	Allow Series = iota
	Observe
	Delay
	Degrade
	Shadow
	Challenge
	Captcha
	Throttle
	Ban
	Answer
	LLMRefused
	seriesCount
)

var actions = []string{Allow: "allow", Observe: "observe", Delay: "delay", Degrade: "degrade", Challenge: "challenge", Captcha: "captcha", Throttle: "throttle", Ban: "ban", Answer: "solved"}

// SeriesOf returns the series that counts an outcome.
func SeriesOf(o event.Outcome) Series {
	if o.Shadow() {
		return Shadow
	}
	return Series(slices.Index(actions, o.Action()))
}

// How many steps of a second, and of a minute, are kept.
const (
	LiveSeconds = 900
	LiveMinutes = 1440
)

// Point is the requests of one step, by series.
type Point [seriesCount]uint32

// Requests sums the series from one to another.
func (p Point) Requests(first, last Series) (sum float64) {
	for _, count := range p[first : last+1] {
		sum += float64(count)
	}
	return sum
}

// ring holds the latest steps. Each place names its step, so that none needs clearing as time passes.
type ring []struct {
	step  uint32
	point Point
}

func (r ring) add(step int64, series Series, count uint32) {
	place := &r[step%int64(len(r))]
	if place.step != uint32(step) {
		place.step, place.point = uint32(step), Point{}
	}
	place.point[series] += count
}

type recent struct {
	seconds, minutes ring
	last             int64
}

// Live holds the latest traffic of the site and of each route that has had any, in 112 KB each.
type Live struct{ routes map[string]*recent }

// NewLive returns one that has seen nothing.
func NewLive() *Live { return &Live{map[string]*recent{}} }

// Add counts requests to a route in a second of Unix time.
func (l *Live) Add(route string, second int64, series Series, count uint32) {
	for _, name := range []string{"", route} {
		r := l.routes[name]
		if r == nil {
			// With room for the step that is under way, and for a clock that is a little ahead.
			r = &recent{seconds: make(ring, LiveSeconds+10), minutes: make(ring, LiveMinutes+2)}
			l.routes[name] = r
		}
		r.last = max(r.last, second)
		r.seconds.add(second, series, count)
		r.minutes.add(second/60, series, count)
	}
}

// Points returns a route's steps of 1 or 60 seconds from a Unix time on, or the site's if route is empty.
func (l *Live) Points(route string, start, step int64, count int) []Point {
	points := make([]Point, count)
	if r := l.routes[route]; r != nil {
		kept := r.seconds
		if step > 1 {
			kept = r.minutes
		}
		for i := range points {
			wanted := start/step + int64(i)
			if place := kept[wanted%int64(len(kept))]; place.step == uint32(wanted) {
				points[i] = place.point
			}
		}
	}
	return points
}

// SeenSince reports whether a route has had a request since a Unix time.
func (l *Live) SeenSince(route string, second int64) bool {
	return l.routes[route] != nil && l.routes[route].last >= second
}

// Forget drops the routes that have nothing left to show.
func (l *Live) Forget(now time.Time) {
	maps.DeleteFunc(l.routes, func(_ string, r *recent) bool { return now.Unix()-r.last > 60*LiveMinutes })
}
