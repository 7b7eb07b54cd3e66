package control

import "context"

func (c *Control) writeCaptchas(context.Context) error { return nil }
