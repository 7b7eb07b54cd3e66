// Package posture decides how defensive a route, or the whole site, should be.
package posture

import (
	"fmt"
	"math"
	"time"
)

// Level is a posture.
type Level string

const (
	Normal  Level = "normal"
	Alert   Level = "alert"
	Defence Level = "defence"
)

// Above reports whether l is more defensive than other.
func (l Level) Above(other Level) bool { return l != other && (l == Defence || other == Normal) }

// Stance is a posture as it bears on one route's thresholds. It lapses at Until, so that an edge whose
// daemon has gone does not stay in defence.
type Stance struct {
	Level        Level
	Since, Until time.Time
	// Rush raises the limits for a harmless crowd; it is 1 or more.
	Rush float64
	// Newcomers is the rate that all clients with no history share in defence.
	Newcomers float64
	Why       string
}

// HoldsAt reports whether the stance is in force at a moment.
func (s Stance) HoldsAt(at time.Time) bool { return !at.Before(s.Since) && at.Before(s.Until) }

// Order is a posture that an admin has forced on a route, or on the site when Route is empty.
type Order struct {
	Route  string    `json:"route,omitempty"`
	Level  Level     `json:"level"`
	Reason string    `json:"reason,omitempty"`
	By     string    `json:"by"`
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until"`
}

const (
	// Below minSurge requests a second nothing is a surge, however quiet the route usually is.
	minSurge = 20
	// One flooder is its bucket's business; it takes a number of them to put everyone in defence.
	minRiskyClients = 10
	minCrowd        = 20
	maxRush         = 3

	firstHold = 30 * time.Second
	maxHold   = 8 * time.Minute
	// relapse is how soon after defence a return to it doubles the hold.
	relapse = 5 * time.Minute

	firstOpening, minOpening = 0.5, 0.125
)

// Reading is how a route or the site stands over the last Window.
type Reading struct {
	// Rate counts the requests that were admitted or shed: what the backend would get if nothing were shed.
	Rate float64
	// Expected is the most that is normal now, promos included; 0 when there is no telling yet.
	Expected float64
	// Guessed says that Expected comes from the last few minutes, not from a baseline or the policy.
	Guessed               bool
	Clients, RiskyClients int
	RiskyShare            float64
	Shedding              bool
	// Suffering says how the backend suffers, if it does. Overloaded says that it has itself reported the worst.
	Suffering  string
	Overloaded bool
}

// Surge reports whether the rate is above what is expected by more than chance would take it.
func (r Reading) Surge() bool {
	return r.Expected > 0 && r.Rate > max(minSurge, r.Expected+4*math.Sqrt(r.Expected/Window.Seconds()))
}

// Risky reports whether most of the load comes from many clients that misbehave.
func (r Reading) Risky() bool { return r.RiskyClients >= minRiskyClients && r.RiskyShare >= 0.5 }

func (r Reading) callsFor() (Level, string) {
	surge := func() string {
		return fmt.Sprintf("%.0f requests a second against at most %.0f expected", r.Rate, r.Expected)
	}
	switch {
	case r.Surge() && r.Suffering != "":
		return Defence, surge() + ", and " + r.Suffering
	case r.Overloaded:
		return Defence, r.Suffering
	case r.Surge() && r.Risky() && !r.Guessed:
		return Defence, fmt.Sprintf("%s, %.0f%% of them from clients that are over their limit or get errors", surge(), 100*r.RiskyShare)
	case r.Surge():
		return Alert, surge()
	case r.Suffering != "":
		return Alert, r.Suffering
	}
	return Normal, ""
}

// State is the posture of one route or of the site. The zero value is not ready; use NewState.
type State struct {
	Level Level
	Since time.Time
	Why   string
	// Rush is by how much limits are raised for a harmless crowd.
	Rush float64
	// Opening is the share of the expected total that newcomers get in defence.
	Opening float64

	hold                                   time.Duration
	justified, leftDefence, opened, rushed time.Time
}

// NewState returns a normal posture.
func NewState() *State { return &State{Level: Normal, Rush: 1, Opening: firstOpening, hold: firstHold} }

// Step rises at once to the level that a reading calls for, and comes down one level after a quiet hold.
func (s *State) Step(r Reading, now time.Time) {
	level, why := r.callsFor()
	switch {
	case level.Above(s.Level):
		if level == Defence {
			s.enterDefence(now)
		}
		s.Level, s.Since, s.Why, s.justified = level, now, why, now
	// A backend that is well only because newcomers are being shed is no reason to leave.
	case level == s.Level || (s.Level == Defence && r.Shedding):
		s.justified = now
	case s.Level == Defence && now.Sub(s.justified) >= s.hold:
		s.Level, s.Since, s.Why, s.justified, s.leftDefence = Alert, now, "leaving defence", now, now
	case s.Level == Alert && now.Sub(s.justified) >= firstHold:
		s.Level, s.Since, s.Why = Normal, now, ""
	}
	s.adjustOpening(r, now)
	s.adjustRush(r, now)
}

func (s *State) enterDefence(now time.Time) {
	if s.hold = min(2*s.hold, maxHold); now.Sub(s.leftDefence) > relapse {
		s.hold = firstHold
	}
	s.Opening, s.opened = firstOpening, now
}

// adjustOpening feels for the backend's capacity, so that a real crowd that hurt it is let in as far as it can be.
func (s *State) adjustOpening(r Reading, now time.Time) {
	if s.Level != Defence || now.Sub(s.opened) < Window {
		return
	}
	s.opened = now
	if r.Suffering != "" {
		s.Opening = max(s.Opening/2, minOpening)
	} else if r.Shedding && !r.Risky() {
		s.Opening *= 1.25
	}
}

func (s *State) adjustRush(r Reading, now time.Time) {
	wanted := 1.0
	if r.Surge() && !r.Guessed && r.Clients >= minCrowd && r.RiskyShare < 0.25 {
		// In halves, so that the snapshot does not change with every reading.
		wanted = min(math.Ceil(2*r.Rate/r.Expected)/2, maxRush)
	}
	switch {
	case s.Level != Alert || r.Suffering != "" || r.Risky():
		s.Rush = 1
	case wanted >= s.Rush || now.Sub(s.rushed) >= firstHold:
		s.Rush, s.rushed = wanted, now
	}
}
