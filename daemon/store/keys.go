package store

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/key"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/quota"
)

const (
	keysKey = llm + "keys"
	// keyNamesKey sorts "name\x00id" for listing and searching.
	keyNamesKey = llm + "key-names"
	// secretsKey maps a secret's hash to its key's id, then a space and the secret's end if it has one.
	secretsKey = llm + "secrets"
	quotasKey  = llm + "quotas"
	// planQuotasKey holds the quota of an unknown key on each plan.
	planQuotasKey = llm + "plan-quotas"
)

func nameEntry(k *key.Key) string { return strings.ToLower(k.Name) + "\x00" + k.ID }

// quotaEncoder works out and encodes quotas, once for all the keys that differ in nothing.
type quotaEncoder struct {
	policy *policy.Policy
	now    time.Time
	plain  map[[2]string]string
}

func newQuotaEncoder(p *policy.Policy, now time.Time) quotaEncoder {
	return quotaEncoder{p, now, map[[2]string]string{}}
}

func (e quotaEncoder) of(k *key.Key) string {
	if !quota.Plain(k) {
		return encode(quota.Of(k, e.policy, e.now))
	}
	terms := [2]string{k.Plan, k.Group}
	if e.plain[terms] == "" {
		e.plain[terms] = encode(quota.Of(k, e.policy, e.now))
	}
	return e.plain[terms]
}

// PutKeys stores keys with their secrets and their quotas under a policy, all or none.
// For a key that may have been renamed, was is its earlier state.
func (s *Store) PutKeys(ctx context.Context, p *policy.Policy, now time.Time, was *key.Key, records ...key.Record) error {
	quotas := newQuotaEncoder(p, now)
	return s.atomically(ctx, func(pipe redis.Pipeliner) {
		if was != nil {
			pipe.ZRem(ctx, keyNamesKey, nameEntry(was))
		}
		for batch := range slices.Chunk(records, batchSize) {
			var keyFields, quotaFields, secretFields []string
			var names []redis.Z
			for _, r := range batch {
				keyFields = append(keyFields, r.ID, encode(r))
				quotaFields = append(quotaFields, r.ID, quotas.of(&r.Key))
				names = append(names, redis.Z{Member: nameEntry(&r.Key)})
				for _, secret := range r.Secrets {
					owner := r.ID
					if !secret.Until.IsZero() {
						owner += " " + strconv.FormatInt(secret.Until.UnixMilli(), 10)
					}
					secretFields = append(secretFields, secret.Hash, owner)
				}
			}
			pipe.HSet(ctx, keysKey, keyFields)
			pipe.HSet(ctx, quotasKey, quotaFields)
			pipe.HSet(ctx, secretsKey, secretFields)
			pipe.ZAdd(ctx, keyNamesKey, names...)
		}
	})
}

// Keys returns those of the keys with these ids that exist.
func (s *Store) Keys(ctx context.Context, ids ...string) ([]key.Record, error) {
	return getMany[key.Record](ctx, s, keysKey, ids...)
}

// SecretOwners returns, for each hash, the id of the key that has or had that secret, or "".
func (s *Store) SecretOwners(ctx context.Context, hashes ...string) ([]string, error) {
	ids := make([]string, 0, len(hashes))
	for batch := range slices.Chunk(hashes, batchSize) {
		owners, err := s.redis.HMGet(ctx, secretsKey, batch...).Result()
		if err != nil {
			return nil, err
		}
		for _, owner := range owners {
			text, _ := owner.(string)
			id, _, _ := strings.Cut(text, " ")
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// KeysByName lists the keys whose names start with prefix, in any letter case, in order of name.
func (s *Store) KeysByName(ctx context.Context, prefix string, page Page) ([]key.Key, int, error) {
	from := "[" + strings.ToLower(prefix)
	to := from + "\xff"
	total, err := s.redis.ZLexCount(ctx, keyNamesKey, from, to).Result()
	if err != nil {
		return nil, 0, err
	}
	entries, err := s.redis.ZRangeByLex(ctx, keyNamesKey, &redis.ZRangeBy{Min: from, Max: to, Offset: int64(page.Offset), Count: int64(page.Limit)}).Result()
	if err != nil {
		return nil, 0, err
	}
	for i, entry := range entries {
		_, entries[i], _ = strings.Cut(entry, "\x00")
	}
	keys, err := getMany[key.Key](ctx, s, keysKey, entries...)
	return keys, int(total), err
}

// AllKeys returns every key.
func (s *Store) AllKeys(ctx context.Context) ([]key.Key, error) {
	var texts []string
	fields := s.redis.HScan(ctx, keysKey, 0, "", batchSize).Iterator()
	for fields.Next(ctx) && fields.Next(ctx) { // an id, then its key
		texts = append(texts, fields.Val())
	}
	return decodeAll[key.Key](texts, fields.Err())
}

// WriteQuotas brings the quota of each key, and of unknown keys on each plan, into line with a policy.
func (s *Store) WriteQuotas(ctx context.Context, p *policy.Policy, now time.Time, keys []key.Key) error {
	quotas := newQuotaEncoder(p, now)
	for batch := range slices.Chunk(keys, batchSize) {
		ids := make([]string, len(batch))
		for i := range batch {
			ids[i] = batch[i].ID
		}
		stored, err := s.redis.HMGet(ctx, quotasKey, ids...).Result()
		if err != nil {
			return err
		}
		var changed []string
		for i := range batch {
			if wanted := quotas.of(&batch[i]); stored[i] != wanted {
				changed = append(changed, ids[i], wanted)
			}
		}
		if len(changed) > 0 {
			if err := s.redis.HSet(ctx, quotasKey, changed).Err(); err != nil {
				return err
			}
		}
	}
	return s.atomically(ctx, func(pipe redis.Pipeliner) {
		pipe.Del(ctx, planQuotasKey)
		for _, plan := range p.Plans {
			pipe.HSet(ctx, planQuotasKey, plan.Name, quotas.of(&key.Key{Plan: plan.Name}))
		}
	})
}
