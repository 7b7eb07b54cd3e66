package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/backup"
)

const (
	// leaseKey holds the Daemon that leads.
	leaseKey = ctl + "daemon"
	// LeaseLength is how long a leader that has gone silent keeps the others waiting.
	LeaseLength = 2500 * time.Millisecond
)

// fenceKey is a hash with the "term" that may write to a part and, while the part is whole, its "installation".
func fenceKey(part string) string { return part + "fence" }

// positionKey holds the position of the part's last journalled change.
func positionKey(part string) string { return part + "position" }

// ErrTermOver means that this daemon may write no more under its term.
var ErrTermOver = errors.New("this daemon's term as the leader is over")

// term is one daemon's spell as the leader. Its lock puts the journalled changes in order.
type term struct {
	sync.Mutex
	number    int64
	lease     string
	positions map[string]backup.Position
	journal   func(backup.Entry)
}

// Terms follow Redis's clock, so that they go on rising after it has been emptied.
var takeLease = redis.NewScript(`
local holder = redis.call("GET", KEYS[1])
if holder and holder ~= ARGV[3] then return 0 end
local clock = redis.call("TIME")
local term = math.max(clock[1] * 1000 + math.floor(clock[2] / 1000), (redis.call("HGET", KEYS[2], "term") or 0) + 1, ARGV[4] + 1)
redis.call("HSET", KEYS[2], "term", string.format("%.0f", term))
redis.call("SET", KEYS[1], ARGV[1], "PX", ARGV[2])
return term`)

var raiseFence = redis.NewScript(`
if tonumber(redis.call("HGET", KEYS[1], "term") or 0) > tonumber(ARGV[1]) then return 0 end
redis.call("HSET", KEYS[1], "term", ARGV[1])
return 1`)

// Lead begins a term later than after, if nobody leads or if deposed does, and returns a store that writes under it.
// It returns nil if another daemon was quicker.
func (s *Store) Lead(ctx context.Context, self Daemon, deposed *Daemon, after int64, journal func(backup.Entry)) (*Store, error) {
	t, holder := &term{lease: encode(self), positions: map[string]backup.Position{}, journal: journal}, ""
	if deposed != nil {
		holder = deposed.stored
	}
	var err error
	t.number, err = takeLease.Run(ctx, s.redis, []string{leaseKey, fenceKey(ctl)}, t.lease, LeaseLength.Milliseconds(), holder, after).Int64()
	if err != nil || t.number == 0 {
		return nil, err
	}
	for _, part := range Parts {
		if raised, err := raiseFence.Run(ctx, s.redis, []string{fenceKey(part)}, t.number).Bool(); err != nil || !raised {
			return nil, err
		}
	}
	return &Store{redis: s.redis, term: t}, nil
}

// Term returns the number of the store's term.
func (s *Store) Term() int64 { return s.term.number }

// Positions returns how far each part has got.
func (s *Store) Positions() map[string]backup.Position {
	s.term.Lock()
	defer s.term.Unlock()
	return maps.Clone(s.term.positions)
}

// Renew extends the lease. One that ran out while Redis was away is taken again, unless another daemon has led since.
func (s *Store) Renew(ctx context.Context) error {
	return s.put(ctx, leaseKey, s.term.lease, LeaseLength)
}

// Resign gives up the lease, so that the next leader need not wait.
func (s *Store) Resign(ctx context.Context) error { return s.remove(ctx, leaseKey) }

// Verify notices a part that has been emptied, or that has lost changes, as a replica that takes over may have.
func (s *Store) Verify(ctx context.Context) error {
	s.term.Lock()
	defer s.term.Unlock()
	for part, position := range s.term.positions {
		if err := s.checkFence(ctx, s.redis, part, &position); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) checkFence(ctx context.Context, client redis.Cmdable, part string, expected *backup.Position) error {
	state, err := readPart(ctx, client, part)
	switch {
	case err != nil:
		return err
	case state.Term == 0:
		return fmt.Errorf("%w: Redis has been emptied", ErrTermOver)
	case s.term == nil || state.Term > s.term.number:
		return fmt.Errorf("%w: another daemon has taken over", ErrTermOver)
	case state.Term < s.term.number || (expected != nil && state.Position != *expected):
		return fmt.Errorf("%w: Redis and the journal differ in their last changes", ErrTermOver)
	}
	return nil
}

// Part is how one part of the data stands. It has no Installation if it is empty, or half restored.
type Part struct {
	Installation string `redis:"installation"`
	Term         int64  `redis:"term"`
	Position     backup.Position
}

func readPart(ctx context.Context, client redis.Cmdable, name string) (part Part, err error) {
	pipe := client.Pipeline()
	fence, position := pipe.HGetAll(ctx, fenceKey(name)), pipe.Get(ctx, positionKey(name))
	_, _ = pipe.Exec(ctx) // each reply has its own error
	_, _ = fmt.Sscan(position.Val(), &part.Position.Term, &part.Position.Serial)
	return part, cmp.Or(fence.Scan(&part), ignoreNil(position.Err()))
}

func setPosition(ctx context.Context, part string, p backup.Position) redis.Cmder {
	return redis.NewStatusCmd(ctx, "set", positionKey(part), fmt.Sprint(p.Term, p.Serial))
}
