package store

import (
	"context"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/challenge"
)

// captchasKey holds each captcha under its name, as its answer and then its media. Beside them are "batches",
// the time of the last one as "added", and "wanted", which edges set.
const captchasKey = ctl + "captchas"

// The pool is paced by Redis's clock, which a correction of the daemon's does not move.
var readCaptchaPool = redis.NewScript(`
local now = redis.call("TIME")[1]
redis.call("HSETNX", KEYS[1], "added", now)
local pool = redis.call("HMGET", KEYS[1], "batches", "added", "wanted")
return {pool[1] or "", math.abs(now - pool[2]) .. "s", pool[3] or ""}`)

// CaptchaPool returns the state of the pool.
func (s *Store) CaptchaPool(ctx context.Context) (challenge.Pool, error) {
	var reply *redis.Cmd
	if err := s.atomically(ctx, func(pipe redis.Pipeliner) { reply = readCaptchaPool.Eval(ctx, pipe, []string{captchasKey}) }); err != nil {
		return challenge.Pool{}, err
	}
	fields, err := reply.StringSlice()
	if err != nil {
		return challenge.Pool{}, err
	}
	age, err := time.ParseDuration(fields[1])
	return challenge.Pool{Batches: strings.Fields(fields[0]), Age: age, Wanted: fields[2] != ""}, err
}

var addCaptchas = redis.NewScript(`
local batches, kept = {ARGV[1]}, {}
for id in (redis.call("HGET", KEYS[1], "batches") or ""):gmatch("%x+") do
  if id ~= ARGV[1] and #batches < tonumber(ARGV[2]) then
    batches[#batches + 1], kept[id] = id, true
  end
end
for _, field in ipairs(redis.call("HKEYS", KEYS[1])) do
  if not kept[field:sub(1, #ARGV[1])] then redis.call("HDEL", KEYS[1], field) end
end
return redis.call("HSET", KEYS[1], "batches", table.concat(batches, " "), "added", redis.call("TIME")[1], unpack(ARGV, 3))`)

// AddCaptchas puts a batch in the pool, drops the oldest from a full one, and clears the edges' wish for more.
func (s *Store) AddCaptchas(ctx context.Context, batch challenge.Batch) error {
	arguments := []any{batch.ID, challenge.BatchesKept}
	for name, captcha := range batch.Captchas {
		arguments = append(arguments, name, captcha.Answer+string(captcha.Media))
	}
	return s.run(ctx, addCaptchas, []string{captchasKey}, arguments...)
}
