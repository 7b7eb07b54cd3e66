-- Writes verdicts, both whole for the daemon and in short for the edges: a full set, and a numbered log
-- in which an edge can tell that it has missed something. An empty record deletes.

local records, meta, edge_set, edge_log, expiry, bans, allows, crawlers = unpack(KEYS)
local indexes = { b = bans, d = bans, a = allows, c = crawlers }
local LOG_LENGTH = 100000

for i = 1, #ARGV, 6 do
  local id, subject, record, terms, created, expires = unpack(ARGV, i, i + 5)
  local index = indexes[subject:sub(1, 1)]
  redis.call("ZREM", expiry, id)
  if record == "" then
    redis.call("HDEL", records, id)
    redis.call("HDEL", edge_set, subject)
    redis.call("ZREM", index, id)
  else
    redis.call("HSET", records, id, record)
    redis.call("HSET", edge_set, subject, terms)
    redis.call("ZADD", index, created, id)
    if expires ~= "0" then
      redis.call("ZADD", expiry, expires, id)
    end
  end
  local position = redis.call("HINCRBY", meta, "verdicts", 1)
  redis.call("XADD", edge_log, "MAXLEN", "~", LOG_LENGTH, position .. "-0", subject, terms)
end
return 1
