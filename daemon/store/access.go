package store

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/access"
)

const (
	tokensKey = ctl + "tokens"
	// auditKey is a sorted set by serial number: unlike a list, it can be written twice.
	auditKey   = ctl + "audit"
	maxChanges = 500_000
	// searchedChanges bounds the work of one search.
	searchedChanges = 10_000
)

// PutToken stores a token under the hash of its secret.
func (s *Store) PutToken(ctx context.Context, hash string, token access.Token) error {
	return s.set(ctx, tokensKey, hash, encode(token))
}

// TokenByHash returns the token whose secret has this hash, or nil.
func (s *Store) TokenByHash(ctx context.Context, hash string) (*access.Token, error) {
	return getOne[access.Token](ctx, s, tokensKey, hash)
}

// Tokens returns every token.
func (s *Store) Tokens(ctx context.Context) ([]access.Token, error) {
	return decodeAll[access.Token](s.redis.HVals(ctx, tokensKey).Result())
}

// DeleteToken removes a token and returns it, or nil when there is none with this id.
func (s *Store) DeleteToken(ctx context.Context, id string) (*access.Token, error) {
	hashes, err := s.redis.HKeys(ctx, tokensKey).Result()
	if err != nil {
		return nil, err
	}
	for _, hash := range hashes {
		token, err := s.TokenByHash(ctx, hash)
		if err != nil {
			return nil, err
		}
		if token != nil && token.ID == id {
			return token, s.unset(ctx, tokensKey, hash)
		}
	}
	return nil, nil
}

// AddChange appends to the audit trail.
func (s *Store) AddChange(ctx context.Context, change access.Change) error {
	s.auditLock.Lock()
	defer s.auditLock.Unlock()
	last, err := s.redis.ZRevRangeWithScores(ctx, auditKey, 0, 0).Result()
	if err != nil {
		return err
	}
	number := append(last, redis.Z{})[0].Score + 1
	return s.atomically(ctx, func(pipe redis.Pipeliner) {
		pipe.ZAdd(ctx, auditKey, redis.Z{Score: number, Member: encode(change)})
		pipe.ZRemRangeByScore(ctx, auditKey, "-inf", strconv.Itoa(int(number)-maxChanges))
	})
}

// Changes lists the audit trail, newest first.
func (s *Store) Changes(ctx context.Context, page Page) ([]access.Change, int, error) {
	entries, total, err := highest(ctx, s, auditKey, page)
	changes, err := decodeAll[access.Change](entries, err)
	return changes, total, err
}

// SearchChanges returns the changes with some text in them, in any letter case, among those that start at a
// position in the trail. It also returns where to go on from, or 0 at the trail's end.
func (s *Store) SearchChanges(ctx context.Context, text string, from int) (found []access.Change, next int, err error) {
	entries, _, err := highest(ctx, s, auditKey, Page{from, searchedChanges + 1})
	if len(entries) > searchedChanges {
		entries, next = entries[:searchedChanges], from+searchedChanges
	}
	text = strings.ToLower(text)
	quoted := encode(text)
	// Decoding is the slow part, so the stored form is searched first.
	entries = slices.DeleteFunc(entries, func(entry string) bool { return !strings.Contains(strings.ToLower(entry), quoted[1:len(quoted)-1]) })
	found, err = decodeAll[access.Change](entries, err)
	return slices.DeleteFunc(found, func(c access.Change) bool {
		return !strings.Contains(strings.ToLower(c.By+"\n"+c.Action+"\n"+c.Target+"\n"+c.Detail), text)
	}), next, err
}
