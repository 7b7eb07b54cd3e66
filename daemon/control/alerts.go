package control

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/alert"
)

// raise opens an alert and tells the channels. One that is already open keeps its start, takes the new message
// and end, and is not sent again.
func (c *Control) raise(ctx context.Context, a alert.Alert) error {
	if err := checkDetails(a); err != nil {
		return err
	}
	c.alertLock.Lock()
	defer c.alertLock.Unlock()
	earlier, err := c.Store.Alert(ctx, a.ID)
	if err != nil {
		return err
	}
	a.Raised = c.Now().UTC()
	switch {
	case earlier != nil && earlier.OpenAt(a.Raised):
		a.Raised = earlier.Raised
		return c.Store.PutAlert(ctx, a)
	case earlier != nil && !a.OpenAt(a.Raised):
		return nil // late news of an alert that is over
	case a.Ends.Before(a.Raised):
		a.Ends = a.Raised
	}
	c.log.Warn("alert", "kind", a.Kind, "subject", a.Subject, "message", a.Message)
	return c.announce(ctx, alert.Firing, a)
}

// resolve ends an alert, if it is open.
func (c *Control) resolve(ctx context.Context, id string) error {
	c.alertLock.Lock()
	defer c.alertLock.Unlock()
	a, err := c.Store.Alert(ctx, id)
	if a == nil || !a.OpenAt(c.Now()) {
		return err
	}
	a.Ends = c.Now().UTC()
	return c.announce(ctx, alert.Resolved, *a)
}

// Notify sends a one-off notice at once, to the channels that name its kind, without waiting for their answers.
// It is not listed among the alerts and has no end. If it has an ID, it replaces a waiting notice with the same.
func (c *Control) Notify(ctx context.Context, a alert.Alert) error {
	if err := checkDetails(a); err != nil {
		return err
	}
	c.alertLock.Lock()
	a.ID, a.Raised = cmp.Or(a.ID, access.NewID(a.Kind)), c.Now().UTC()
	err := c.announce(ctx, alert.OneOff, a)
	c.alertLock.Unlock()
	if err != nil {
		return err
	}
	return c.dispatch(ctx)
}

func (c *Control) resolveLapsed(ctx context.Context) error {
	c.alertLock.Lock()
	defer c.alertLock.Unlock()
	lapsed, err := c.Store.LapsedAlerts(ctx, c.Now())
	for _, a := range lapsed {
		if err := c.announce(ctx, alert.Resolved, a); err != nil {
			return err
		}
	}
	return err
}

// announce queues a notice for the channels that want it. The caller holds alertLock.
func (c *Control) announce(ctx context.Context, state alert.State, a alert.Alert) error {
	records, err := c.Store.Channels(ctx)
	if err != nil {
		return err
	}
	n := c.newNotice(state, a)
	var names []string
	for _, r := range records {
		if r.Wants(n) {
			names = append(names, r.Name)
		}
	}
	return c.Store.Announce(ctx, n, names)
}

func (c *Control) newNotice(state alert.State, a alert.Alert) alert.Notice {
	return alert.Notice{ID: access.NewID("notice"), State: state, Time: c.Now().UTC(), Alert: a}
}

// checkDetails keeps a figure such as NaN from reaching the store, which takes a JSON form for granted.
func checkDetails(a alert.Alert) error {
	if _, err := json.Marshal(a.Details); err != nil {
		return fmt.Errorf("the details of a %s alert: %w", a.Kind, err)
	}
	return nil
}
