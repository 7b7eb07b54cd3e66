package control

import (
	"context"
	"errors"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tideweir/tideweir/daemon/alert"
	"github.com/tideweir/tideweir/daemon/channel"
	"github.com/tideweir/tideweir/daemon/delivery"
)

// courier gives each channel at most one goroutine, so that its messages stay in order and it holds up no other.
type courier struct {
	// busy has the names of the channels that have one.
	busy     sync.Map
	register sync.Once
	messages *prometheus.CounterVec
}

// deliverAlerts is the cron job that ends the alerts that have run out, and sends what is due.
func (c *Control) deliverAlerts(ctx context.Context) error {
	return errors.Join(c.resolveLapsed(ctx), c.dispatch(ctx))
}

func (c *Control) dispatch(ctx context.Context) error {
	records, err := c.Store.Channels(ctx)
	for _, r := range records {
		if _, busy := c.courier.busy.LoadOrStore(r.Name, true); busy {
			continue
		}
		go func() {
			defer c.courier.busy.Delete(r.Name)
			if err := c.sendDue(ctx, r.Name); err != nil && ctx.Err() == nil {
				c.log.Warn("alerts wait for Redis", "channel", r.Name, "error", err)
			}
		}()
	}
	return err
}

func (c *Control) sendDue(ctx context.Context, name string) error {
	for c.Trouble() == nil {
		r, err := c.Store.Channel(ctx, name)
		if r == nil {
			return err
		}
		notices, err := c.dueNotices(ctx, *r)
		if len(notices) == 0 {
			return err
		}
		attempt := c.send(ctx, r.Settings, notices)
		if !attempt.Delivered && ctx.Err() != nil {
			return nil // not the channel's fault
		}
		if err := c.settle(context.WithoutCancel(ctx), name, notices, attempt); err != nil {
			return err
		}
	}
	return nil
}

// dueNotices returns what a channel's next message holds, if it is time for one.
func (c *Control) dueNotices(ctx context.Context, r channel.Record) ([]alert.Notice, error) {
	now := c.Now()
	if backlog, err := c.Store.Backlog(ctx, r.Name, now); err != nil || backlog.Queued == 0 {
		return nil, err
	}
	oneOffs, err := c.Store.Waiting(ctx, r.Name, channel.OneOffs, now, channel.OneOffs.Length)
	if len(oneOffs) > 0 && r.TakesOneOff(now, oneOffs[len(oneOffs)-1].Time) {
		return oneOffs[:1], nil
	}
	if err != nil || !r.TakesGroup(now) {
		return nil, err
	}
	return c.Store.Waiting(ctx, r.Name, channel.Grouped, now.Add(-channel.GroupWait), channel.GroupSize)
}

func (c *Control) send(ctx context.Context, to channel.Settings, notices []alert.Notice) channel.Attempt {
	attempt := delivery.Send(ctx, to, delivery.Message{Notices: notices, Time: c.Now().In(c.Rules().Policy.Location())})
	attempt.Time = c.Now().UTC()
	c.courier.register.Do(func() {
		c.courier.messages = promauto.With(c.Metrics.Registry).NewCounterVec(prometheus.CounterOpts{
			Namespace: "tideweir", Name: "alert_messages_total", Help: "Tries at sending a message to an alert channel.",
		}, []string{"channel", "result"})
	})
	result := "failed"
	if attempt.Delivered {
		result = "delivered"
	}
	c.courier.messages.WithLabelValues(to.Name, result).Inc()
	return attempt
}

// settle records an attempt, and takes its notices off the queue unless they are to be tried again.
func (c *Control) settle(ctx context.Context, name string, notices []alert.Notice, attempt channel.Attempt) error {
	c.alertLock.Lock()
	defer c.alertLock.Unlock()
	r, err := c.Store.Channel(ctx, name)
	if r == nil {
		return err
	}
	switch {
	case attempt.Delivered && r.Failures > 0:
		c.log.Info("an alert channel works again", "channel", name)
	case !attempt.Delivered && (r.Failures == 0 || attempt.Unacceptable):
		c.log.Warn("an alert channel failed", "channel", name, "answer", attempt.Answer)
	}
	r.Note(attempt)
	if !attempt.Delivered && !attempt.Unacceptable {
		r.BackOff(attempt.Time)
		return c.Store.PutChannel(ctx, *r)
	}
	if notices[0].State != alert.OneOff && len(notices) < channel.GroupSize {
		r.NextGroup = attempt.Time.Add(channel.GroupInterval)
	}
	return errors.Join(c.Store.PutChannel(ctx, *r), c.Store.Dequeue(ctx, name, notices, !attempt.Delivered))
}
