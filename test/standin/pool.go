package standin

import (
	"context"
	"sync/atomic"
	"time"
)

type pool struct{ workers atomic.Pointer[chan struct{}] }

// LimitWorkers makes the upstream a backend of some size: each call holds one of its workers for its
// Script.Delay, and waits its turn when none is free.
func (p *pool) LimitWorkers(workers int) { p.workers.Store(new(make(chan struct{}, workers))) }

// work reports whether the client is still there afterwards.
func (p *pool) work(ctx context.Context, duration time.Duration) bool {
	if workers := p.workers.Load(); workers != nil {
		select {
		case *workers <- struct{}{}:
			defer func() { <-*workers }()
		case <-ctx.Done():
			return false
		}
	}
	return sleep(ctx, duration)
}
