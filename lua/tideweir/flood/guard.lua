-- The flood guard's decision for one request: the allow list, then bans, then the client's bucket. Whatever is
-- not that simple goes to the ladder.

local bucket = require("tideweir.flood.bucket")
local ladder = require("tideweir.flood.ladder")
local outcome = require("tideweir.outcome")
local rungs = require("tideweir.flood.rungs")
local schedule = require("tideweir.flood.schedule")
local verdicts = require("tideweir.verdicts")

---What a node has been told, and what it counts.
---@class Knowledge
---@field lists Verdicts
---@field rungs Rungs
---@field counters Counters
---@field known string? the filter of clients with a history

local M = {}

---A crawler that is refused comes back later, so in defence it waits with the newcomers.
---@param counters Counters
---@param route Route
---@param limit Limit
---@param client string
---@param counter_time number
---@return Outcome
---@return number? wait
local function pace_crawler(counters, route, limit, client, counter_time)
  local wait = bucket.take(counters, route.crawlers or limit, client, counter_time)
  if wait then
    return ladder.unless_shadow(route.shadow, outcome.PACED, wait)
  elseif limit.newcomers and bucket.take(counters, limit.newcomers, "", counter_time) then
    return ladder.unless_shadow(route.shadow, outcome.SHED, ladder.SHED_WAIT)
  end
  return outcome.ALLOWED
end

---@param node Knowledge
---@param route Route
---@param client string
---@param now number
---@param counter_time number
---@param visitor Visitor
---@return Request
local function request(node, route, client, now, counter_time, visitor)
  return {
    lists = node.lists, rungs = node.rungs, counters = node.counters, known = node.known,
    route = route, client = client, now = now, counter_time = counter_time, visitor = visitor,
  }
end

---@param node Knowledge
---@param route Route
---@param address string
---@param client string
---@param now number the fleet's time, by which schedules and bans run
---@param counter_time number the clock by which counters expire
---@param visitor Visitor
---@return Outcome
---@return number? wait seconds after which a refused client may try again, or for which a delayed one must wait
function M.decide(node, route, address, client, now, counter_time, visitor)
  if address == "" then
    return outcome.PROXIED
  end
  local standing, ends, long = verdicts.standing(node.lists, address, client, now)
  if standing == "allowed" then
    return outcome.ALLOW_LISTED
  elseif standing == "banned" then
    return outcome.BANNED, ends - now
  elseif route.exempt then
    return outcome.EXEMPT
  elseif standing == "proxy" then
    return outcome.PROXIED
  elseif standing == "banned automatically" then
    return ladder.banned(request(node, route, client, now, counter_time, visitor), "", ends, long)
  end
  local limit = schedule.limit(route, now)
  if standing == "crawler" then
    return pace_crawler(node.counters, route, limit, client, counter_time)
  elseif verdicts.has_banned_device(node.lists, client, now) and visitor.device then
    local device = ladder.device(visitor, route)
    local device_ends, device_long = verdicts.device_ban(node.lists, client, device, now)
    if device_ends then
      return ladder.banned(request(node, route, client, now, counter_time, visitor), device, device_ends, device_long)
    end
  end
  local scored = node.rungs.any and not route.unscored and visitor.device ~= nil
  local terms = scored and rungs.terms(node.rungs, "c" .. client, now) or nil
  if terms or limit.newcomers or (scored and node.rungs.signatures) then
    return ladder.decide(request(node, route, client, now, counter_time, visitor), limit, terms, scored)
  end
  local wait, delay = bucket.take(node.counters, limit, client, counter_time, route.delay)
  if wait then
    return route.shadow and outcome.WOULD_THROTTLE or outcome.THROTTLED, wait
  elseif delay and not route.shadow then
    return outcome.DELAYED, delay
  end
  return outcome.ALLOWED
end

return M
