-- Makes one limit of a client's buckets on all nodes. Each tick a worker adds what it has taken to the fleet's
-- buckets in Redis, and takes their debt for its node's. Only lengths of time cross, so clocks need not agree.

local bucket = require("tideweir.flood.bucket")
local keys = require("tideweir.edge.keys")
local redis = require("tideweir.edge.redis")
local state = require("tideweir.edge.state")
local tallies = require("tideweir.flood.tally")

local ROLL_CALL_SECONDS = 0.3
-- What the nodes overshoot by before they hear of each other is paid back, up to so many seconds or a token each.
local LONGEST_OVERSHOOT = 0.5

-- Counts the nodes that are alive, then returns each bucket's debt in microseconds.
local SCRIPT = [[
local clock = redis.call("TIME")
local now = clock[1] - 1798761600 + clock[2] / 1e6
redis.call("ZADD", KEYS[2], now, ARGV[1])
redis.call("ZREMRANGEBYSCORE", KEYS[2], "-inf", now - 10)
redis.call("EXPIRE", KEYS[2], 60)
local reply = { redis.call("ZCARD", KEYS[2]) }
for i = 2, #ARGV, 4 do
  local key, seconds = KEYS[2] .. ARGV[i], tonumber(ARGV[i + 1])
  local full_at = math.max(tonumber(redis.call("GET", key)) or -math.huge, now - ARGV[i + 2])
  if seconds ~= 0 then
    full_at = math.min(full_at + seconds, now + ARGV[i + 3])
    redis.call("SET", key, string.format("%.6f", full_at), "EX", math.ceil(math.max(full_at - now, 0)) + 1)
  end
  reply[#reply + 1] = (full_at - now) * 1e6
end
return reply]]

local nodes, called_at = 1, 0

local M = {}

function M.share()
  local now = ngx.now()
  local takings = bucket.tally and tallies.report(bucket.tally, nodes * ngx.worker.count(), now) or {}
  if not takings[1] and math.abs(now - called_at) < ROLL_CALL_SECONDS then
    return
  end
  local args = { ngx.shared.tideweir_state:get("node") }
  for i, taking in ipairs(takings) do
    local limit = taking.limit
    local most = limit.window + math.max(LONGEST_OVERSHOOT, nodes * limit.interval)
    args[4 * i - 2], args[4 * i - 1], args[4 * i], args[4 * i + 1] = taking.key, taking.seconds, taking.age, most
  end
  called_at = now
  local reply, err = redis.call("eval", SCRIPT, 2, keys.RATES, keys.BUCKETS, unpack(args))
  if reply == false then
    error(err, 0)
  elseif not reply then
    return -- each node goes on by itself
  end
  nodes = reply[1]
  bucket.tally = nodes > 1 and (bucket.tally or tallies.new(now)) or nil
  for i, taking in ipairs(takings) do
    -- From before the call, so that a slow reply cannot lengthen a debt.
    bucket.owe(state.counters, taking.key, now - bucket.EPOCH + reply[i + 1] / 1e6, ngx.now() - bucket.EPOCH)
  end
end

return M
