// Package detection scores decisions against the labels of generated traffic.
package detection

import (
	"time"

	"github.com/tideweir/tideweir/test/traffic"
)

// The targets, as shares of requests.
const (
	LeastStopped  = 0.98
	MostDisturbed = 0.005
)

// Never is the time of something that did not happen.
const Never = time.Duration(-1)

// Tally counts requests, and those of them that met a challenge or worse.
type Tally struct{ Requests, Stopped int }

// Plus adds two tallies.
func (t Tally) Plus(other Tally) Tally {
	return Tally{t.Requests + other.Requests, t.Stopped + other.Stopped}
}

// Share is 0 if there were no requests.
func (t Tally) Share() float64 { return float64(t.Stopped) / float64(max(t.Requests, 1)) }

func one(stopped bool) Tally {
	if stopped {
		return Tally{1, 1}
	}
	return Tally{1, 0}
}

// Defence is how one attack fared. Its times run from the attack's first request.
type Defence struct {
	Tally
	// First is when a request was first stopped.
	First time.Duration
	// Held is when the seconds begin that each have 90% of their requests stopped, up to the end.
	Held time.Duration
}

// Defend scores one attack of a scene. stopped has an entry for each of the scene's requests.
func Defend(scene traffic.Scene, attack string, stopped []bool) Defence {
	d := Defence{First: Never, Held: Never}
	var began time.Time
	var seconds []Tally
	for i, r := range scene.Requests {
		if r.Attack != attack {
			continue
		}
		if d.Requests == 0 {
			began = r.Time
		}
		after := r.Time.Sub(began)
		if stopped[i] && d.First == Never {
			d.First = after
		}
		second := int(after.Seconds())
		seconds = append(seconds, make([]Tally, second+1-len(seconds))...)
		d.Tally, seconds[second] = d.Plus(one(stopped[i])), seconds[second].Plus(one(stopped[i]))
	}
	for second := len(seconds) - 1; second >= 0 && 10*seconds[second].Stopped >= 9*seconds[second].Requests; second-- {
		if seconds[second].Requests > 0 {
			d.Held = time.Duration(second) * time.Second
		}
	}
	return d
}

// Disturbance is how each kind of user fared.
type Disturbance map[traffic.Label]Tally

// Disturb scores the users of a scene, from its onset.
func Disturb(scene traffic.Scene, stopped []bool) Disturbance {
	d := Disturbance{}
	for i, r := range scene.Requests {
		if r.Label != traffic.Attacker && !r.Time.Before(scene.Onset) {
			d[r.Label] = d[r.Label].Plus(one(stopped[i]))
		}
	}
	return d
}

// Add counts another scene in.
func (d Disturbance) Add(other Disturbance) {
	for label, tally := range other {
		d[label] = d[label].Plus(tally)
	}
}

// All is every user together.
func (d Disturbance) All() (all Tally) {
	for _, tally := range d {
		all = all.Plus(tally)
	}
	return all
}
