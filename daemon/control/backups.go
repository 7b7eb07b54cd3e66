package control

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/alert"
)

const backupAlert = "backup_failed"

// BackUp makes a backup and opens it. That is audited, because it holds every secret that Redis does.
func (c *Control) BackUp(ctx context.Context, by string) (*os.File, error) {
	path, err := c.term.BackUp(ctx)
	if err == nil {
		err = c.audit(ctx, by, "backup.fetch", "", "")
	}
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

func (c *Control) backUpIfDue(ctx context.Context) error {
	err := c.term.BackUpIfDue(ctx)
	if err == nil {
		return c.resolve(ctx, backupAlert)
	} else if !isNews(ctx, err) {
		return nil
	}
	return c.raise(ctx, alert.Alert{
		ID: backupAlert, Kind: backupAlert, Subject: "backups", Message: "the last backup failed: " + err.Error(), Ends: c.Now().Add(10 * time.Minute),
	})
}

func (c *Control) reportRestore(ctx context.Context) error {
	what := c.term.Restored
	if what == "" {
		return nil
	}
	return errors.Join(c.audit(ctx, daemonName, "data.restore", "", what), c.raise(ctx, alert.Alert{
		ID: access.NewID("restore"), Kind: "data_restored", Subject: "redis", Message: what, Ends: c.Now().Add(24 * time.Hour),
	}))
}
