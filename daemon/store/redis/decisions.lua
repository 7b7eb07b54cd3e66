-- Writes decisions under their subjects, keeping both within bounds. Ids sort by time.

local subjects = KEYS[1]
local prefix, retention = ARGV[1], ARGV[2]
local max_subjects, max_per_subject = tonumber(ARGV[3]), tonumber(ARGV[4])

for i = 5, #ARGV, 4 do
  local subject, id, time, record = unpack(ARGV, i, i + 3)
  local key = prefix .. subject
  if redis.call("HSET", key, id, record) == 1 and redis.call("HLEN", key) > max_per_subject * 1.1 then
    local ids = redis.call("HKEYS", key)
    table.sort(ids)
    redis.call("HDEL", key, unpack(ids, 1, #ids - max_per_subject))
  end
  redis.call("EXPIRE", key, retention)
  redis.call("ZADD", subjects, time, subject)
end
redis.call("EXPIRE", subjects, retention)

local surplus = redis.call("ZCARD", subjects) - max_subjects
if surplus > 0 then
  local oldest = redis.call("ZPOPMIN", subjects, surplus)
  for i = 1, #oldest, 2 do
    redis.call("DEL", prefix .. oldest[i])
  end
end
return 1
