package curb

import (
	"math"
	"time"
)

const (
	curbFactor = 1.5
	// Each calm stretch doubles a curb's limits, and the last lifts it.
	calmStretch, releaseSteps = 5 * time.Second, 3
	// A rise that goes on this long and harms nobody doubles the baseline, so real growth gets through.
	acceptAfter, acceptNewKeyAfter = 5 * time.Minute, time.Minute
	// curbLife is how long a curb holds if the daemon does not renew it.
	curbLife = 30 * time.Second
	// A curbed source may send a second's worth at once, or this many calls.
	leastBurst = 3
)

// Curb is the live limit of one source.
type Curb struct {
	Source
	Cause  Cause     `json:"cause"`
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
	Ends   time.Time `json:"ends" doc:"When it lapses unless the daemon renews it"`
	// Enforced is false when the plan only alerts, or the route is in shadow mode.
	Enforced    bool    `json:"enforced"`
	Step        int     `json:"step" doc:"0 at its tightest; each step towards release doubles the limits"`
	Rate        float64 `json:"rate" doc:"Calls a second"`
	Tokens      float64 `json:"tokens,omitempty" doc:"Input tokens a second"`
	Concurrency int     `json:"concurrency,omitempty"`
}

// Burst is how far ahead of its rates the source may get.
func (c Curb) Burst() time.Duration {
	return max(time.Second, time.Duration((leastBurst-1)/c.Rate*float64(time.Second)))
}

type curb struct {
	Curb
	// usual is the baseline as it stood when the curb began.
	usual               usual
	calmSince, acceptAt time.Time
}

func (c *curb) setLimits(t *trial) {
	factor := curbFactor
	if c.Cause == Pressure {
		factor = pressureFactor
	}
	opening := math.Exp2(float64(c.Step))
	c.Rate, c.Tokens, c.Concurrency = max(factor*c.usual.calls, 1), 0, 0
	if c.usual.borrowed {
		c.Rate = max(c.Rate, t.rules.RateFloor.PerSecond())
	}
	c.Rate *= opening
	switch c.Cause {
	case Spike, Pressure:
		c.Tokens = opening * max(factor*c.usual.tokens, float64(t.rules.Floor)/tokenFloorSeconds/float64(t.rules.Factor))
	case SlowCalls:
		c.Concurrency = int(opening * max(math.Ceil(factor*c.usual.running()), 1))
	}
}

func (c *curb) postponeAccepting(now time.Time) {
	c.acceptAt = now.Add(acceptAfter)
	if c.usual.borrowed {
		c.acceptAt = now.Add(acceptNewKeyAfter)
	}
}

// tighten puts a curb on the source, or keeps it there.
func (t *trial) tighten(cause Cause, reason string) {
	if t.curb == nil {
		t.curb = &curb{Curb: Curb{Source: t.Source, Since: t.now}, usual: t.usual}
		t.curb.postponeAccepting(t.now)
	}
	c := t.curb
	// A spike that has eased to three times the baseline is still a spike.
	if c.Cause != cause && (cause != Pressure || c.Cause == "") {
		c.Cause, c.Reason = cause, reason
	}
	c.Step, c.calmSince = 0, t.now
	if t.pressed || cause == Malformed {
		c.postponeAccepting(t.now)
	} else if !t.now.Before(c.acceptAt) {
		c.usual.calls, c.usual.tokens = max(2*c.usual.calls, c.Rate), max(2*c.usual.tokens, c.Tokens)
		if cause == SlowCalls {
			c.usual.tail, t.millis = 2*c.usual.tail, spread{}
		}
		t.accept(c.usual)
		c.postponeAccepting(t.now)
	}
}

// ease counts calm time towards the source's release.
func (t *trial) ease() {
	c := t.curb
	if steps := int(t.now.Sub(c.calmSince) / calmStretch); steps >= releaseSteps {
		t.curb = nil
	} else {
		c.Step = max(steps, 0)
	}
}
