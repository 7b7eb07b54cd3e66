package store

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"
)

const daemonsKey = ctl + "daemons"

// Daemon is what a daemon tells the others about itself.
type Daemon struct {
	// ID belongs to its data folder, and Process to this run of it.
	ID      string `json:"id"`
	Process string `json:"process"`
	Host    string `json:"host"`
	Version string `json:"version"`
	URL     string `json:"url"`
	// Certificate is the one that it serves, if any.
	Certificate []byte `json:"certificate,omitempty"`
	// Tokens maps the hashes of the admin tokens that the process holds to the names under which they are audited.
	Tokens map[string]string `json:"tokens,omitempty"`
	// Seen is by Redis's clock.
	Seen time.Time `json:"seen,omitzero"`

	stored string
}

// Leader returns the daemon that holds the lease, or nil.
func (s *Store) Leader(ctx context.Context) (leader *Daemon, err error) {
	stored, err := bytesOrNil(s.redis.Get(ctx, leaseKey))
	if stored != nil {
		leader = &Daemon{stored: string(stored)}
		err = json.Unmarshal(stored, leader)
	}
	return leader, err
}

// Attend says that a daemon is running. Like Leave, it needs no term.
func (s *Store) Attend(ctx context.Context, self Daemon) (err error) {
	if self.Seen, err = s.RedisTime(ctx); err != nil {
		return err
	}
	pipe := s.redis.Pipeline()
	pipe.HSet(ctx, daemonsKey, self.Process, encode(self))
	pipe.Expire(ctx, daemonsKey, time.Hour)
	_, err = pipe.Exec(ctx)
	return err
}

// Leave takes a daemon off the list.
func (s *Store) Leave(ctx context.Context, process string) error {
	return s.redis.HDel(ctx, daemonsKey, process).Err()
}

// Daemons returns those that are running, by host, and forgets the rest.
func (s *Store) Daemons(ctx context.Context) (running []Daemon, err error) {
	now, err := s.RedisTime(ctx)
	if err != nil {
		return nil, err
	}
	all, err := decodeAll[Daemon](s.redis.HVals(ctx, daemonsKey).Result())
	for _, d := range all {
		if now.Sub(d.Seen) < 4*LeaseLength {
			running = append(running, d)
		} else if err := s.Leave(ctx, d.Process); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(running, func(a, b Daemon) int { return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.ID, b.ID)) })
	return running, err
}
