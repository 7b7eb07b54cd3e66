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
	// metersKey holds quota.Common.
	metersKey = llm + "meters"
	// tailoredKey is the set of keys whose quota holds meters of its own.
	tailoredKey = llm + "tailored"
	// importingKey is the set of keys that an unfinished import has written.
	importingKey = llm + "importing"
)

func nameEntry(k *key.Key) string { return strings.ToLower(k.Name) + "\x00" + k.ID }

// PutKey stores a key that was changed, with its secrets and its quota under a policy.
func (s *Store) PutKey(ctx context.Context, p *policy.Policy, now time.Time, was *key.Key, record key.Record) error {
	if was.Name != record.Name {
		defer s.names.drop()
	}
	return s.atomically(ctx, func(pipe redis.Pipeliner) {
		pipe.ZRem(ctx, keyNamesKey, nameEntry(was))
		queueKeys(ctx, pipe, p, now, record)
		queueKeyChange(ctx, pipe, record)
	})
}

// AddKeys stores new keys. One transaction would keep the edges waiting, so it writes a batch at a time;
// if it fails, UndoImport removes what it wrote.
func (s *Store) AddKeys(ctx context.Context, p *policy.Policy, now time.Time, records []key.Record) error {
	defer s.names.drop()
	for first := 0; first < len(records); first += batchSize {
		batch := records[first:min(first+batchSize, len(records))]
		err := s.atomically(ctx, func(pipe redis.Pipeliner) {
			if ids := queueKeys(ctx, pipe, p, now, batch...); first+batchSize < len(records) {
				pipe.SAdd(ctx, importingKey, ids)
			} else {
				pipe.Unlink(ctx, importingKey)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// UndoImport removes the keys of an AddKeys that did not finish. None may be running.
func (s *Store) UndoImport(ctx context.Context) error {
	for {
		ids, err := s.redis.SRandMemberN(ctx, importingKey, batchSize).Result()
		if err != nil || len(ids) == 0 {
			return err
		}
		records, err := s.Keys(ctx, ids...)
		if err != nil {
			return err
		}
		err = s.atomically(ctx, func(pipe redis.Pipeliner) {
			for _, r := range records {
				pipe.ZRem(ctx, keyNamesKey, nameEntry(&r.Key))
				for _, secret := range r.Secrets {
					pipe.HDel(ctx, secretsKey, secret.Hash)
				}
			}
			pipe.HDel(ctx, keysKey, ids...)
			pipe.HDel(ctx, quotasKey, ids...)
			pipe.SRem(ctx, tailoredKey, ids)
			pipe.SRem(ctx, importingKey, ids)
		})
		s.names.drop()
		if err != nil {
			return err
		}
	}
}

func queueKeys(ctx context.Context, pipe redis.Pipeliner, p *policy.Policy, now time.Time, records ...key.Record) (ids []string) {
	var keyFields, quotaFields, secretFields []string
	var names []redis.Z
	for _, r := range records {
		ids = append(ids, r.ID)
		keyFields = append(keyFields, r.ID, encode(r))
		quotaFields = append(quotaFields, r.ID, encode(quota.Of(&r.Key, p, now)))
		names = append(names, redis.Z{Member: nameEntry(&r.Key)})
		for _, secret := range r.Secrets {
			owner := r.ID
			if !secret.Until.IsZero() {
				owner += " " + strconv.FormatInt(secret.Until.UnixMilli(), 10)
			}
			secretFields = append(secretFields, secret.Hash, owner)
		}
		if quota.Tailored(&r.Key, now) {
			pipe.SAdd(ctx, tailoredKey, r.ID)
		}
	}
	pipe.HSet(ctx, keysKey, keyFields)
	pipe.HSet(ctx, quotasKey, quotaFields)
	pipe.HSet(ctx, secretsKey, secretFields)
	pipe.ZAdd(ctx, keyNamesKey, names...)
	return ids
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
	entries, err := s.redis.ZRangeArgs(ctx, redis.ZRangeArgs{
		Key: keyNamesKey, ByLex: true, Start: from, Stop: to, Offset: int64(page.Offset), Count: int64(page.Limit),
	}).Result()
	if err != nil {
		return nil, 0, err
	}
	keys, err := s.keysOfEntries(ctx, entries)
	return keys, int(total), err
}

func (s *Store) keysOfEntries(ctx context.Context, entries []string) ([]key.Key, error) {
	ids := make([]string, len(entries))
	for i, entry := range entries {
		_, ids[i], _ = strings.Cut(entry, "\x00")
	}
	return getMany[key.Key](ctx, s, keysKey, ids...)
}

// AllKeys returns every key.
func (s *Store) AllKeys(ctx context.Context) ([]key.Key, error) {
	var texts []string
	for cursor := uint64(0); ; {
		fields, next, err := s.redis.HScan(ctx, keysKey, cursor, "", batchSize).Result()
		for i := 1; i < len(fields); i += 2 { // an id, then its key
			texts = append(texts, fields[i])
		}
		if cursor = next; err != nil || cursor == 0 {
			return decodeAll[key.Key](texts, err)
		}
	}
}

// RefreshQuotas brings every quota into line with a policy: those of plans and groups in one step, then
// those of the keys that differ from their plan.
func (s *Store) RefreshQuotas(ctx context.Context, p *policy.Policy, now time.Time) error {
	err := s.atomically(ctx, func(pipe redis.Pipeliner) {
		pipe.Del(ctx, metersKey)
		for name, meters := range quota.Common(p) {
			pipe.HSet(ctx, metersKey, name, encode(meters))
		}
	})
	if err != nil {
		return err
	}
	ids, err := s.redis.SMembers(ctx, tailoredKey).Result()
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(ids, batchSize) {
		if err := s.refreshTailored(ctx, p, now, batch); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) refreshTailored(ctx context.Context, p *policy.Policy, now time.Time, ids []string) error {
	keys, err := getMany[key.Key](ctx, s, keysKey, ids...)
	if err != nil {
		return err
	}
	stored, err := s.redis.HMGet(ctx, quotasKey, ids...).Result()
	if err != nil {
		return err
	}
	return s.atomically(ctx, func(pipe redis.Pipeliner) {
		for i := range keys {
			k := &keys[i]
			if wanted := encode(quota.Of(k, p, now)); stored[i] != wanted {
				pipe.HSet(ctx, quotasKey, k.ID, wanted)
			}
			if !quota.Tailored(k, now) {
				pipe.SRem(ctx, tailoredKey, k.ID)
			}
		}
	})
}
