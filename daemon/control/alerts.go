package control

import (
	"context"

	"github.com/tideweir/tideweir/daemon/alert"
)

// raise opens an alert. One that is already open keeps its start, and takes the new message and end.
func (c *Control) raise(ctx context.Context, a alert.Alert) error {
	c.alertLock.Lock()
	defer c.alertLock.Unlock()
	earlier, err := c.Store.Alert(ctx, a.ID)
	if err != nil {
		return err
	}
	if a.Raised = c.Now().UTC(); earlier != nil && earlier.OpenAt(a.Raised) {
		a.Raised = earlier.Raised
	} else {
		c.log.Warn("alert", "kind", a.Kind, "subject", a.Subject, "message", a.Message)
	}
	return c.Store.PutAlert(ctx, a)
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
	return c.Store.PutAlert(ctx, *a)
}
