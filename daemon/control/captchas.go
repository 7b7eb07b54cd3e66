package control

import (
	"context"

	"github.com/tideweir/tideweir/daemon/challenge"
)

// writeCaptchas is the cron job that adds a batch of captchas to the pool, when one is due.
func (c *Control) writeCaptchas(ctx context.Context) error {
	pool, err := c.Store.CaptchaPool(ctx)
	if err != nil || !pool.Due() {
		return err
	}
	return c.Store.AddCaptchas(ctx, challenge.NewBatch())
}
