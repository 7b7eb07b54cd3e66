package control

import (
	"context"
	"errors"
	"iter"
	"strconv"
	"sync"
	"time"

	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/judge"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/risk"
	"github.com/tideweir/tideweir/daemon/stats"
	"github.com/tideweir/tideweir/daemon/store"
)

// backlog is the age at which events show that the daemon is catching up.
const backlog = 10 * time.Second

// watch is what the daemon remembers of recent traffic.
type watch struct {
	sync.Mutex
	judge   *judge.Judge
	traffic *stats.Live
	// behind is the time of the latest event while the daemon is catching up, and zero otherwise.
	behind time.Time
	// spenders are the keys with a settlement since the anomaly job last ran.
	spenders map[string]bool
	// flushLock keeps an older state of a run from being stored after a newer one.
	flushLock sync.Mutex
	// findingsLock covers acting on the judge's findings, and botnetsReported. Take it before any other.
	findingsLock    sync.Mutex
	botnetsReported time.Time
}

func (c *Control) startWatch(ctx context.Context) error {
	c.watch = &watch{judge: judge.New(&c.Rules().Rules, risk.NewAssessor()), traffic: stats.NewLive(), behind: time.Unix(0, 0), spenders: map[string]bool{}}
	c.Metrics.Registry.MustRegister(stateGauges{c})
	if err := c.Store.LoadHabits(ctx, c.watch.judge.Habits, c.Now()); err != nil {
		return err
	}
	stored, err := c.Store.Regulars(ctx)
	if stored == nil {
		return err
	}
	return c.watch.judge.Regulars.UnmarshalBinary(stored)
}

// withJudge runs a function with the judge to itself, knowing the rules in force.
func (c *Control) withJudge(use func(*judge.Judge)) {
	c.watch.Lock()
	defer c.watch.Unlock()
	c.watch.judge.SetRules(&c.Rules().Rules)
	use(c.watch.judge)
}

func (c *Control) readEvents(ctx context.Context, feed *store.Feed[event.Batch]) error {
	var failed error
	var behind time.Time
	err := feed.Next(ctx, func(batch event.Batch, err error) {
		if err != nil {
			failed = err
			return
		}
		if len(batch.Events) > 0 && c.Now().Sub(batch.Events[0].Time) > backlog {
			behind = batch.Events[0].Time
		}
		for _, address := range batch.Claims {
			c.claims.Add(address, c.Now())
		}
		c.observe(batch)
	})
	if err != nil {
		return err
	}
	c.withJudge(func(*judge.Judge) { c.watch.behind = behind })
	return errors.Join(failed, c.followPostures(ctx), c.ActOnFindings(ctx))
}

// observe counts a batch, and hands it to the judge.
func (c *Control) observe(batch event.Batch) {
	type tally struct {
		route   *policy.Route
		outcome event.Outcome
		second  int64
	}
	tallies := map[tally]uint32{}
	c.withJudge(func(j *judge.Judge) {
		j.Observe(batch.Events)
		for i, e := range batch.Events {
			if route := j.RouteOf(&batch.Events[i]); route != nil {
				tallies[tally{route, e.Outcome, e.Time.Unix()}] += e.Count
			}
		}
		for t, count := range tallies {
			c.watch.traffic.Add(t.route.Name, t.second, stats.SeriesOf(t.outcome), count)
		}
		for _, refusal := range batch.LLMRefusals {
			c.observeLLMRefusal(refusal)
			c.watch.traffic.Add(refusal.Route, int64(refusal.Seconds), stats.LLMRefused, uint32(refusal.Count))
		}
	})
	for t, count := range tallies {
		c.Metrics.requests.WithLabelValues(t.route.Name, t.outcome.Action(), strconv.FormatBool(t.outcome.Shadow())).Add(float64(count))
	}
}

// FlushDecisions stores the refusals that have been counted since it last ran.
func (c *Control) FlushDecisions(ctx context.Context) error {
	c.watch.flushLock.Lock()
	defer c.watch.flushLock.Unlock()
	c.watch.Lock()
	changed := c.watch.judge.Runs.TakeChanged()
	c.watch.Unlock()
	return c.Store.PutDecisions(ctx, changed...)
}

func (c *Control) flushStats(ctx context.Context) error {
	// Under the lock, so that a trial that has just begun is not given the last one's counts.
	c.rulesLock.Lock()
	defer c.rulesLock.Unlock()
	var delta stats.Delta
	c.withJudge(func(j *judge.Judge) { delta = j.TakeDelta(c.Now()) })
	return c.Store.AddStats(ctx, delta, c.Now())
}

// saveMemory stores what is known of the clients from one day to the next.
func (c *Control) saveMemory(ctx context.Context) (err error) {
	var regulars []byte
	var habits iter.Seq2[int, []byte]
	c.withJudge(func(j *judge.Judge) {
		regulars, err = j.Regulars.MarshalBinary()
		habits = j.Habits.TakeChanged()
		c.watch.traffic.Forget(c.Now())
	})
	if err != nil {
		return err
	}
	return errors.Join(c.Store.PutRegulars(ctx, regulars), c.Store.PutHabits(ctx, habits))
}
