package curb_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/activity"
	"github.com/tideweir/tideweir/daemon/curb"
	"github.com/tideweir/tideweir/daemon/policy"
)

const tick = 100 * time.Millisecond

// caller sends calls at random moments. Its fields may be changed between runs.
type caller struct {
	key, plan, group, model string
	rate, malformed, input  float64
	takes                   time.Duration
	credit                  float64
}

type call struct {
	*caller
	began, ends time.Time
	takes       time.Duration
}

// world is a backend with some workers, and the edge in front of it.
type world struct {
	*curb.Profiles
	t       *testing.T
	policy  *policy.Policy
	state   curb.RouteState
	random  *rand.Rand
	now     time.Time
	callers []*caller
	workers int
	open    []*call
	// news holds every curb that began, or took a new cause.
	news []curb.Curb
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	p, err := policy.Parse([]byte(`{plans: [{name: p}, {name: alert, anomaly: {action: alert}}, {name: "off", anomaly: {action: "off"}}], groups: [{name: team, plan: p}]}`))
	require.NoError(t, err)
	return &world{Profiles: curb.New(), t: t, policy: p, random: rand.New(rand.NewPCG(1, 2)), now: time.Unix(1804701600, 0), workers: 100_000}
}

func (w *world) add(key string, rate float64) *caller {
	w.callers = append(w.callers, &caller{key: key, plan: "p", model: "m", rate: rate, input: 100, takes: 100 * time.Millisecond})
	return w.callers[len(w.callers)-1]
}

func (w *world) arrivals(rate float64) (count float64) {
	for at := w.random.ExpFloat64() / rate; at < tick.Seconds(); at += w.random.ExpFloat64() / rate {
		count++
	}
	return count
}

// admitted stands in for the call script.
func (w *world) admitted(c *caller, calls float64) float64 {
	for _, held := range w.Curbs() {
		if held.Enforced && (held.Owner == c.key || held.Owner == "group:"+c.group) && (held.Type == "" || held.Model == c.model) {
			c.credit = min(c.credit+held.Rate*tick.Seconds(), held.Rate+1)
			calls = min(calls, math.Floor(c.credit))
			if held.Concurrency > 0 {
				running := len(slices.DeleteFunc(slices.Clone(w.open), func(open *call) bool { return open.caller != c }))
				calls = min(calls, float64(max(held.Concurrency-running, 0)))
			}
			c.credit -= calls
		}
	}
	return calls
}

func (w *world) step() {
	w.now = w.now.Add(tick)
	tallies := map[*caller]*activity.Tally{}
	for _, c := range w.callers {
		calls := w.arrivals(c.rate)
		t := &activity.Tally{Key: c.key, Plan: c.plan, Group: c.group, Route: "chat", Model: c.model, Type: "chat", Input: calls * c.input}
		t.Admitted, t.Malformed = w.admitted(c, calls), w.arrivals(c.malformed)
		tallies[c], t.Curbed = t, calls-t.Admitted
		for range int(t.Admitted) {
			w.open = append(w.open, &call{caller: c, began: w.now, takes: c.takes})
		}
	}
	w.open = slices.DeleteFunc(w.open, func(c *call) bool {
		t, done := tallies[c.caller], !c.ends.IsZero() && !w.now.Before(c.ends)
		if seconds := w.now.Sub(c.began).Seconds(); done {
			t.Ended = append(t.Ended, activity.Ending{Input: c.input, Output: 50, Seconds: seconds})
		} else {
			t.Running, t.Oldest = t.Running+1, max(t.Oldest, seconds)
		}
		return done
	})
	for _, c := range w.open[:min(len(w.open), w.workers)] {
		c.ends = cmp.Or(c.ends, w.now.Add(c.takes))
	}
	batch := activity.Batch{Worker: "w", Time: w.now}
	for _, c := range w.callers {
		if t := tallies[c]; t.Admitted+t.Curbed+t.Malformed+float64(t.Running+len(t.Ended)) > 0 {
			batch.Calls = append(batch.Calls, *t)
		}
	}
	w.Add(&batch, w.now)
	in := curb.Conditions{Policy: w.policy, Route: func(string) curb.RouteState { return w.state }}
	for _, change := range w.Judge(activity.Fleet{"w": batch}, in, w.now) {
		if change.News {
			w.news = append(w.news, change.Curb)
		}
	}
}

func (w *world) run(length time.Duration) {
	for range length / tick {
		w.step()
	}
}

// only returns the one curb in force, after checking that no other owner has ever had one.
func (w *world) only(owner string, cause curb.Cause) curb.Curb {
	w.t.Helper()
	for _, held := range w.news {
		require.Equal(w.t, owner, held.Owner, "%+v", held)
	}
	require.Len(w.t, w.Curbs(), 1)
	require.Equal(w.t, cause, w.Curbs()[0].Cause, "%+v", w.Curbs()[0])
	return w.Curbs()[0]
}

func (w *world) bystanders() {
	for i, rate := range []float64{0.3, 2, 5, 10} {
		w.add(fmt.Sprint("other", i), rate)
	}
}

func TestASpikeIsHeldWithinASecondAndReleasedInSteps(t *testing.T) {
	for _, rate := range []float64{1.5, 5, 40} {
		t.Run(fmt.Sprint(rate), func(t *testing.T) {
			w := newWorld(t)
			w.bystanders()
			c := w.add("k", rate)
			w.run(time.Minute)
			baseline := w.Of("k", w.now)[1].Baseline
			c.rate *= 20
			w.run(800 * time.Millisecond)
			held := w.only("k", curb.Spike)
			assert.InEpsilon(t, 1.5*baseline, held.Rate, 0.15)
			w.run(2 * time.Minute)
			assert.Equal(t, held.Rate, w.only("k", curb.Spike).Rate)
			assert.True(t, w.Curbs()[0].Ends.After(w.now), "it is renewed")

			c.rate = rate
			var rates []float64
			for range 20 {
				if w.run(time.Second); len(w.Curbs()) > 0 {
					rates = append(rates, w.Curbs()[0].Rate)
				}
			}
			assert.Equal(t, []float64{held.Rate, 2 * held.Rate, 4 * held.Rate}, slices.Compact(rates))
			assert.Empty(t, w.Curbs())
		})
	}
}

func TestOrdinaryTrafficIsNeverCurbed(t *testing.T) {
	w := newWorld(t)
	w.bystanders()
	growing, batch, small, old, successor := w.add("growing", 1), w.add("batch", 0), w.add("small", 0.2), w.add("moving", 40), w.add("moving", 1)
	successor.model, w.add("streams", 5).takes = "next", 30*time.Second
	for second := range 600 {
		growing.rate = min(growing.rate*1.1, 500)
		if batch.rate = 0; second%60 == 0 {
			batch.rate = 100
		}
		if second == 300 {
			small.rate, old.rate, successor.rate = 3, 1, 40
		}
		w.run(time.Second)
	}
	assert.Empty(t, w.news)
}

func TestAPromoLiftsACurbAndPreventsOthers(t *testing.T) {
	w := newWorld(t)
	early, late := w.add("early", 3), w.add("late", 3)
	w.run(20 * time.Second)
	early.rate = 60
	w.run(time.Second)
	w.only("early", curb.Spike)
	w.state.Promo, late.rate = true, 60
	w.run(time.Minute)
	w.state.Promo = false
	w.run(10 * time.Second)
	assert.Empty(t, w.Curbs())
	assert.Len(t, w.news, 1)
}

func TestOnlyTheModelThatSpikesIsHeld(t *testing.T) {
	w := newWorld(t)
	w.add("k", 10).model = "steady"
	c := w.add("k", 3)
	w.run(20 * time.Second)
	c.rate = 60
	w.run(10 * time.Second)
	assert.Equal(t, "m", w.only("k", curb.Spike).Model)
}

func TestChangingTheModelsNameIsNoEscape(t *testing.T) {
	w := newWorld(t)
	c := w.add("k", 3)
	w.run(20 * time.Second)
	c.rate = 60
	for i := range 30 {
		c.model = fmt.Sprint("m", i)
		w.step()
	}
	assert.Equal(t, curb.Source{Owner: "k"}, w.Curbs()[0].Source)
	assert.Len(t, w.Of("k", w.now), 17, "the number of profiles is bounded")
}

func TestAGroupIsHeldOnlyWhenNoOneKeyIsToBlame(t *testing.T) {
	w := newWorld(t)
	for i := range 20 {
		w.add(fmt.Sprint("k", i), 0.3).group = "team"
	}
	w.run(time.Minute)
	w.callers[0].rate = 100
	w.run(5 * time.Second)
	w.only("k0", curb.Spike)

	w.callers[0].rate = 0.3
	w.run(20 * time.Second)
	w.news = nil
	for _, c := range w.callers {
		c.rate = 3
	}
	w.run(2 * time.Second)
	w.only("group:team", curb.Spike)
}

func TestASpikeOfTokensAtTheUsualRateIsHeld(t *testing.T) {
	w := newWorld(t)
	c := w.add("k", 8)
	w.run(20 * time.Second)
	c.input = 50_000
	w.run(time.Second)
	assert.InDelta(t, 4000, w.only("k", curb.Spike).Tokens, 1)
}

func TestABurstOfBadRequestsIsHeld(t *testing.T) {
	w := newWorld(t)
	w.add("sloppy", 100).malformed = 10
	c := w.add("k", 3)
	w.run(20 * time.Second)
	c.malformed = 60
	w.run(time.Second)
	w.only("k", curb.Malformed)
}

func TestAStormOfSlowCallsIsHeldAndItsVictimsAreNot(t *testing.T) {
	for _, c := range []struct {
		workers int
		rate    float64
	}{{4, 4}, {8, 4}, {8, 9}, {50, 9}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			w := newWorld(t)
			w.bystanders()
			storm := w.add("k", 3)
			w.workers = c.workers
			w.run(30 * time.Second)
			storm.rate, storm.takes = c.rate, 8*time.Second
			w.run(4 * time.Second)
			assert.Equal(t, 1, w.only("k", curb.SlowCalls).Concurrency)
			w.run(time.Minute)
			w.only("k", curb.SlowCalls)
			storm.rate, storm.takes = 3, 100*time.Millisecond
			w.run(30 * time.Second)
			assert.Empty(t, w.Curbs())
		})
	}
}

func TestWhenTheBackendIsSlowForAllEachKeyKeepsThreeTimesItsBaseline(t *testing.T) {
	w := newWorld(t)
	w.bystanders()
	within, beyond := w.add("within", 40), w.add("beyond", 40)
	w.run(time.Minute)
	for _, c := range w.callers {
		c.takes = 5 * time.Second
	}
	w.run(2 * time.Second)
	require.Empty(t, w.news)
	within.rate, beyond.rate = 80, 170
	w.run(2 * time.Second)
	assert.InEpsilon(t, 120, w.only("beyond", curb.Pressure).Rate, 0.15)
}

func TestANewKeyIsJudgedByTheOthersAndGetsThroughIfItDoesNoHarm(t *testing.T) {
	w := newWorld(t)
	w.bystanders()
	w.run(20 * time.Second)
	w.add("modest", 25)
	w.add("k", 200)
	w.run(time.Second)
	assert.GreaterOrEqual(t, w.only("k", curb.Spike).Rate, 10.0)
	w.run(5 * time.Minute)
	assert.Empty(t, w.Curbs())
}

func TestAKeyOfAFewSecondsIsJudgedOnlyWhereOthersShareItsRoute(t *testing.T) {
	w := newWorld(t)
	c := w.add("alone", 3)
	w.run(3500 * time.Millisecond)
	c.rate = 200
	w.run(20 * time.Second)
	c.rate = 0
	c = w.add("successor", 2000)
	w.run(5 * time.Second)
	require.Empty(t, w.news)

	c.rate = 0
	w.run(10 * time.Second)
	w.bystanders()
	c = w.add("k", 3)
	w.run(3500 * time.Millisecond)
	c.rate = 60
	w.run(time.Second)
	w.only("k", curb.Spike)
}

func TestThePlanAndShadowModeChooseWhatIsDone(t *testing.T) {
	w := newWorld(t)
	w.add("alerted", 3).plan, w.add("ignored", 3).plan = "alert", "off"
	w.run(20 * time.Second)
	w.callers[0].rate, w.callers[1].rate = 90, 90
	w.run(5 * time.Second)
	assert.False(t, w.only("alerted", curb.Spike).Enforced)
	w.callers[0].plan = "p"
	w.step()
	assert.True(t, w.only("alerted", curb.Spike).Enforced)
	w.state.Shadow = true
	w.step()
	assert.False(t, w.only("alerted", curb.Spike).Enforced)
}

func TestASpikeThatAnAdminAcceptsIsTheNewBaseline(t *testing.T) {
	w := newWorld(t)
	c := w.add("k", 3)
	c.group = "team"
	w.run(20 * time.Second)
	c.rate = 90
	w.run(2 * time.Second)
	require.Len(t, w.Accept("k", w.now), 1)
	w.run(time.Minute)
	assert.Len(t, w.news, 1)
	p := w.Of("k", w.now)[1]
	assert.InEpsilon(t, 90, p.Baseline, 0.1)
	assert.Equal(t, []float64{150, 100, 100}, []float64{p.Tokens.Mean, p.Prompts.Mean, p.Millis.Mean})
	assert.InEpsilon(t, 150, p.Tokens.P99, 0.2)
}
