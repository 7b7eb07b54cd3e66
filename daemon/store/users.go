package store

import (
	"context"
	"encoding/json"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/access"
)

const (
	usersKey = ctl + "users"
	// A user or token that logs in once more than this loses its oldest session.
	sessionsEach = 50
)

func sessionKey(hash string) string { return ctl + "session:" + hash }

// PutAccount stores a user.
func (s *Store) PutAccount(ctx context.Context, account access.Account) error {
	return s.set(ctx, usersKey, account.Name, encode(account))
}

// Account returns the user with a name, or nil.
func (s *Store) Account(ctx context.Context, name string) (*access.Account, error) {
	return getOne[access.Account](ctx, s, usersKey, name)
}

// Users returns every user.
func (s *Store) Users(ctx context.Context) ([]access.User, error) {
	return decodeAll[access.User](s.redis.HVals(ctx, usersKey).Result())
}

// DeleteAccount removes a user, and reports whether there was one.
func (s *Store) DeleteAccount(ctx context.Context, name string) (bool, error) {
	var removed *redis.IntCmd
	err := s.atomically(ctx, func(pipe redis.Pipeliner) { removed = pipe.HDel(ctx, usersKey, name) })
	return removed.Val() > 0, err
}

// PutSession stores a session under the hash of its secret.
func (s *Store) PutSession(ctx context.Context, hash string, session access.Session) error {
	owned := ctl + "sessions:" + session.User + ":" + session.TokenHash
	var surplus *redis.StringSliceCmd
	err := s.atomically(ctx, func(pipe redis.Pipeliner) {
		pipe.Set(ctx, sessionKey(hash), encode(session), access.SessionLength)
		pipe.LPush(ctx, owned, sessionKey(hash))
		surplus = pipe.LRange(ctx, owned, sessionsEach, -1)
		pipe.LTrim(ctx, owned, 0, sessionsEach-1)
		pipe.Expire(ctx, owned, access.SessionLength)
	})
	if err != nil || len(surplus.Val()) == 0 {
		return err
	}
	return s.remove(ctx, surplus.Val()...)
}

// Session returns the session whose secret has this hash, or nil.
func (s *Store) Session(ctx context.Context, hash string) (session *access.Session, err error) {
	stored, err := bytesOrNil(s.redis.Get(ctx, sessionKey(hash)))
	if stored != nil {
		err = json.Unmarshal(stored, &session)
	}
	return session, err
}

// DeleteSession ends a session.
func (s *Store) DeleteSession(ctx context.Context, hash string) error {
	return s.remove(ctx, sessionKey(hash))
}
