package store

import (
	"context"

	"github.com/tideweir/tideweir/daemon/challenge"
)

const challengeKey = ctl + "challenge"

// ChallengeKeys returns the signing keys, which are zero before the first are stored.
func (s *Store) ChallengeKeys(ctx context.Context) (challenge.Keys, error) {
	keys, err := getOne[challenge.Keys](ctx, s, challengeKey, "keys")
	if keys == nil {
		return challenge.Keys{}, err
	}
	return *keys, err
}

// PutChallengeKeys replaces the signing keys.
func (s *Store) PutChallengeKeys(ctx context.Context, keys challenge.Keys) error {
	return s.set(ctx, challengeKey, "keys", encode(keys))
}
