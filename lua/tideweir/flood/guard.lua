-- The flood guard's decision for one request: the allow list, then bans, then the client's bucket,
-- and in defence the bucket that clients with no history share.

local bucket = require("tideweir.flood.bucket")
local outcome = require("tideweir.outcome")
local regulars = require("tideweir.flood.regulars")
local schedule = require("tideweir.flood.schedule")
local verdicts = require("tideweir.verdicts")

-- The next token is no promise to a client that shares the bucket with a crowd.
local SHED_WAIT = 5

local M = {}

---@param lists Verdicts
---@param counters Counters
---@param route Route
---@param address string
---@param client string
---@param now number the fleet's time, by which schedules and bans run
---@param counter_time number the clock by which counters expire
---@param known string? the filter of clients with a history
---@return Outcome
---@return number? wait seconds after which a refused client may try again
function M.decide(lists, counters, route, address, client, now, counter_time, known)
  if address == "" then
    return outcome.PROXIED
  end
  local standing, ends = verdicts.standing(lists, address, client, now)
  if standing == "allowed" then
    return outcome.ALLOW_LISTED
  elseif standing == "banned" then
    return outcome.BANNED, ends - now
  elseif route.exempt then
    return outcome.EXEMPT
  elseif standing == "proxy" then
    return outcome.PROXIED
  elseif standing == "banned automatically" then
    return route.shadow and outcome.WOULD_BAN or outcome.BANNED, ends - now
  end
  local limit = schedule.limit(route, now)
  local wait = bucket.take(counters, limit, client, counter_time)
  if wait then
    return route.shadow and outcome.WOULD_THROTTLE or outcome.THROTTLED, wait
  end
  local shared = limit.newcomers
  if shared and not regulars.has(known, client) and bucket.take(counters, shared, "", counter_time) then
    return route.shadow and outcome.WOULD_SHED or outcome.SHED, SHED_WAIT
  end
  return outcome.ALLOWED
end

return M
