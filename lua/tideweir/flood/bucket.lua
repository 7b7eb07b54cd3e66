-- A token bucket that any number of workers can share without a lock. Each counter holds the time at
-- which its bucket will be full again, and expires then: resetting an idle one would race.

local tallies = require("tideweir.flood.tally")

-- Shared dicts count whole milliseconds, and take a time to live of 0 for "never".
local TICK = 0.001
-- Added times carry rounding, which must not cost a bucket its last token.
local SLACK = 0.0005

---The part of a shared dict that a bucket uses.
---@class Counters
---@field incr fun(self: Counters, key: string, by: number, start: number?, ttl: number?): number?
---@field get fun(self: Counters, key: string): any
---@field set fun(self: Counters, key: string, value: any, ttl: number?)
---@field expire fun(self: Counters, key: string, ttl: number)

local M = {
  -- Counting from 2027 rather than 1970 leaves a double enough digits to add a microsecond.
  EPOCH = 1798761600,
  ---Set while there are other nodes.
  ---@type Tally?
  tally = nil,
}

---@param key string
---@param limit Pace
---@param seconds number
local function note(key, limit, seconds)
  if M.tally and limit.fleet then
    tallies.add(M.tally, key, limit, seconds)
  end
end

---@param counters Counters
---@param limit Pace
---@param client string
---@param now number the clock by which counters expire; best kept small, for precision
---@param patience number? seconds for which the request would wait for a token
---@return number? wait seconds until there is a token; nil if one was taken
---@return number? delay seconds until the token that was taken is due
function M.take(counters, limit, client, now, patience)
  local key, interval = limit.bucket .. client, limit.interval
  local full_at = counters:incr(key, interval, now, interval + TICK)
  if not full_at then
    return nil -- no room even after evicting: better to pass than to refuse everyone
  end
  local debt = full_at - now
  local early = debt - limit.window - SLACK * interval
  if early > (patience or 0) then
    counters:incr(key, -interval)
    note(key, limit, 0)
    return debt - limit.window
  end
  note(key, limit, interval)
  -- A bucket that is full again is left to expire, or it would bank credit.
  if debt > 0 and full_at ~= now + interval then
    counters:expire(key, debt + TICK)
  end
  return nil, early > 0 and early or nil
end

---Returns a token that was taken, unless the bucket has filled up since.
---@param counters Counters
---@param limit Pace
---@param client string
---@param now number
function M.give_back(counters, limit, client, now)
  local key = limit.bucket .. client
  local full_at = counters:incr(key, -limit.interval)
  note(key, limit, -limit.interval)
  if full_at and full_at < now then
    counters:incr(key, now - full_at)
  end
end

---Makes a bucket no fuller than the fleet's. A token that another worker takes meanwhile is lost here, and comes back
---with that worker's report.
---@param counters Counters
---@param key string
---@param full_at number
---@param now number
function M.owe(counters, key, full_at, now)
  if full_at > math.max(now, counters:get(key) or 0) + TICK then
    counters:set(key, full_at, full_at - now + TICK)
  end
end

return M
