-- The flood guard's decision for one request: the allow list, then bans, then the client's bucket.

local bucket = require("tideweir.flood.bucket")
local outcome = require("tideweir.outcome")
local schedule = require("tideweir.flood.schedule")
local verdicts = require("tideweir.verdicts")

local M = {}

---@param lists Verdicts
---@param counters Counters
---@param route Route
---@param address string
---@param client string
---@param now number the fleet's time, by which schedules and bans run
---@param counter_time number the clock by which counters expire
---@return Outcome
---@return number? wait seconds after which a refused client may try again
function M.decide(lists, counters, route, address, client, now, counter_time)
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
  local wait = bucket.take(counters, schedule.limit(route, now), client, counter_time)
  if wait then
    return route.shadow and outcome.WOULD_THROTTLE or outcome.THROTTLED, wait
  end
  return outcome.ALLOWED
end

return M
