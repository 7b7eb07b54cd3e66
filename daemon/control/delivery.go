package control

import "context"

type courier struct{}

func (c *Control) deliverAlerts(context.Context) error { _ = c.courier; return nil }
