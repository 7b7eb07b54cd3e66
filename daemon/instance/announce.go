package instance

import (
	"bytes"
	"context"
	"errors"
	"os"
	"time"
)

// announce tells local commands and the other daemons how to reach this one, and again when its certificate is renewed.
func (i *Instance) announce(ctx context.Context, dir dataDir, cert *certificate) error {
	data, self, contact := i.office.candidate.Store, i.office.candidate.Self, i.Contact
	self.Certificate = contact.Certificate
	i.onStop(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_, _ = data.Leave(ctx, self.Process), os.Remove(dir.path(contactFile))
	})
	if err := errors.Join(data.Attend(ctx, self), dir.writeJSON(contactFile, contact)); err != nil {
		return err
	}
	i.background(func(ctx context.Context) {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
			}
			// A renewal may be half written, and trouble with Redis is reported elsewhere.
			if cert.load() == nil && !bytes.Equal(cert.leaf(), contact.Certificate) {
				contact.Certificate, self.Certificate = cert.leaf(), cert.leaf()
				_ = dir.writeJSON(contactFile, contact)
			}
			_ = data.Attend(ctx, self)
		}
	})
	return nil
}
