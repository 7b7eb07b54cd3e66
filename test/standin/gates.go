package standin

import (
	"context"
	"sync"
	"sync/atomic"
)

type gate struct {
	opened  chan struct{}
	opening sync.Once
	waiting atomic.Int64
}

type gates struct {
	byName sync.Map // name → *gate
}

// Release opens a gate for good: for the calls that wait at it, and for later ones.
func (g *gates) Release(name string) {
	found := g.named(name)
	found.opening.Do(func() { close(found.opened) })
}

// Waiting returns the number of calls that a gate holds now.
func (g *gates) Waiting(name string) int { return int(g.named(name).waiting.Load()) }

// pass waits at the gate, if there is one, and reports whether the client is still there.
func (g *gates) pass(ctx context.Context, name string) bool {
	if name == "" {
		return true
	}
	found := g.named(name)
	found.waiting.Add(1)
	defer found.waiting.Add(-1)
	select {
	case <-found.opened:
		return true
	case <-ctx.Done():
		return false
	}
}

func (g *gates) named(name string) *gate {
	found, _ := g.byName.LoadOrStore(name, &gate{opened: make(chan struct{})})
	return found.(*gate)
}
