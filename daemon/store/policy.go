package store

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/promo"
)

const (
	policyIndexKey    = ctl + "policy-index"
	policyVersionsKey = ctl + "policy-versions"
	policySourcesKey  = ctl + "policy-sources"
	promosKey         = ctl + "promos"
)

// PolicyVersion says who submitted a version of the policy, and when.
type PolicyVersion struct {
	Version int       `json:"version"`
	By      string    `json:"by"`
	Time    time.Time `json:"time"`
	Note    string    `json:"note,omitempty"`
}

// AddPolicy stores a version with its source, byte for byte.
func (s *Store) AddPolicy(ctx context.Context, v PolicyVersion, source []byte) error {
	number := strconv.Itoa(v.Version)
	return s.atomically(ctx, func(pipe redis.Pipeliner) {
		pipe.HSet(ctx, policyVersionsKey, number, encode(v))
		pipe.HSet(ctx, policySourcesKey, number, source)
		pipe.ZAdd(ctx, policyIndexKey, redis.Z{Score: float64(v.Version), Member: number})
	})
}

// PolicyVersions lists the versions, newest first.
func (s *Store) PolicyVersions(ctx context.Context, page Page) ([]PolicyVersion, int, error) {
	return newest[PolicyVersion](ctx, s, policyIndexKey, policyVersionsKey, page)
}

// PolicySource returns the source of a version, or nil when there is no such version.
func (s *Store) PolicySource(ctx context.Context, version int) ([]byte, error) {
	return bytesOrNil(s.redis.HGet(ctx, policySourcesKey, strconv.Itoa(version)))
}

// Promos returns every stored promo.
func (s *Store) Promos(ctx context.Context) ([]promo.Promo, error) {
	return decodeAll[promo.Promo](s.redis.HVals(ctx, promosKey).Result())
}

// PutPromo stores a promo under its id.
func (s *Store) PutPromo(ctx context.Context, p promo.Promo) error {
	return s.set(ctx, promosKey, p.ID, encode(p))
}

// DeletePromo removes a promo.
func (s *Store) DeletePromo(ctx context.Context, id string) error {
	return s.unset(ctx, promosKey, id)
}
