package posture_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/posture"
)

var (
	start = time.Date(2027, time.March, 10, 18, 0, 0, 0, time.UTC)
	calm  = posture.Reading{Rate: 80, Expected: 100, Clients: 100}
	surge = posture.Reading{Rate: 500, Expected: 100, Clients: 100}
	hurt  = posture.Reading{Rate: 500, Expected: 100, Clients: 100, Suffering: "it is slow"}
)

// follow steps a state once a second, and returns each level that it passes through.
func follow(s *posture.State, seconds int, readingAt func(second int) posture.Reading) []posture.Level {
	levels := []posture.Level{s.Level}
	for second := range seconds {
		if s.Step(readingAt(second), start.Add(time.Duration(second)*time.Second)); s.Level != levels[len(levels)-1] {
			levels = append(levels, s.Level)
		}
	}
	return levels[1:]
}

func TestDefenceNeedsMoreThanRateOrSufferingAlone(t *testing.T) {
	t.Parallel()
	risky := posture.Reading{Rate: 500, Expected: 100, RiskyClients: 50, RiskyShare: 0.9}
	guessed, lone := risky, risky
	guessed.Guessed, lone.RiskyClients = true, 2
	for name, c := range map[string]struct {
		reading posture.Reading
		want    posture.Level
	}{
		"chance":                  {posture.Reading{Rate: 120, Expected: 100}, posture.Normal},
		"a quiet route's page":    {posture.Reading{Rate: 15, Expected: 0.1}, posture.Normal},
		"rate":                    {surge, posture.Alert},
		"a bad release":           {posture.Reading{Rate: 80, Expected: 100, Suffering: "5xx"}, posture.Alert},
		"two flooders":            {lone, posture.Alert},
		"risky, with no baseline": {guessed, posture.Alert},
		"risky":                   {risky, posture.Defence},
		"rate and suffering":      {hurt, posture.Defence},
	} {
		s := posture.NewState()
		follow(s, 600, func(int) posture.Reading { return c.reading })
		assert.Equal(t, c.want, s.Level, name)
	}
}

func TestPulsesDoNotMakeThePostureFlap(t *testing.T) {
	t.Parallel()
	for period, mostChanges := range map[int]int{10: 1, 25: 1, 45: 3, 100: 9} {
		levels := follow(posture.NewState(), 3600, func(second int) posture.Reading {
			if second%period < 3 {
				return hurt
			}
			return calm
		})
		assert.LessOrEqual(t, len(levels), mostChanges, "an hour of pulses every %d s: %v", period, levels)
	}
}

func TestDefenceOpensToACrowdThatTheBackendCanBearAndThenEnds(t *testing.T) {
	t.Parallel()
	s := posture.NewState()
	levels := follow(s, 120, func(second int) posture.Reading {
		if second == 0 {
			return hurt
		}
		reading := surge
		reading.Shedding = s.Level == posture.Defence && s.Opening*reading.Expected < reading.Rate
		return reading
	})
	assert.Equal(t, []posture.Level{posture.Defence, posture.Alert}, levels)
	assert.InDelta(t, 3, s.Rush, 0)
}

func TestWithNoBaselineTheLastMinutesSayWhatASurgeIs(t *testing.T) {
	t.Parallel()
	var pulse posture.Pulse
	rules, now := new(policy.Policy).PostureRules(), start
	run := func(length time.Duration, perTick uint32) (surged bool) {
		for end := now.Add(length); now.Before(end); now = now.Add(250 * time.Millisecond) {
			pulse.Add(posture.Request{Time: now, Count: perTick, Status: 200})
			surged = pulse.Read(now, 0, rules, true).Surge() || surged
		}
		return surged
	}
	assert.False(t, run(3*time.Minute, 500), "a daemon that starts beside a busy site")
	assert.True(t, run(2*time.Second, 5000))
}
