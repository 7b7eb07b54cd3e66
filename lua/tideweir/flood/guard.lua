-- The flood guard's decision for one request: the allow list, then bans, then the client's bucket,
-- and in defence the bucket that clients with no history share, or a challenge in its place.

local bucket = require("tideweir.flood.bucket")
local outcome = require("tideweir.outcome")
local regulars = require("tideweir.flood.regulars")
local schedule = require("tideweir.flood.schedule")
local verdicts = require("tideweir.verdicts")

-- The next token is no promise to a client that shares the bucket with a crowd.
local SHED_WAIT = 5

-- What one pass is good for, over all routes. Past it, the holder is a newcomer again.
local PASS = { interval = 1 / 5, window = 60, bucket = "pass " }

---What the guard asks about a request, in defence alone.
---@class Visitor
---@field pass fun(client: string, now: number): string? the id of its valid pass
---@field can_solve fun(): boolean
---@field answer fun(route: Route, client: string, now: number, counter_time: number): "right"|"wrong"|nil

local M = {}

---@param counters Counters
---@param route Route
---@param limit Limit
---@param client string
---@param now number
---@param counter_time number
---@param known string?
---@param visitor Visitor
---@return Outcome
---@return number? wait
local function defend(counters, route, limit, client, now, counter_time, known, visitor)
  local answer = not (route.no_challenge or route.shadow) and visitor.answer(route, client, now, counter_time)
  if answer == "right" then
    -- The page, its answer and the redirect are one visit, and cost one token together.
    bucket.give_back(counters, limit, client, counter_time)
    return outcome.SOLVED, 0
  end
  local wait = bucket.take(counters, limit, client, counter_time)
  if wait then
    return route.shadow and outcome.WOULD_THROTTLE or outcome.THROTTLED, wait
  end
  if not answer then
    if regulars.has(known, client) then
      return outcome.ALLOWED
    end
    local pass = visitor.pass(client, now)
    if (pass and not bucket.take(counters, PASS, pass, counter_time))
      or not bucket.take(counters, limit.newcomers, "", counter_time) then
      return outcome.ALLOWED
    end
  end
  if not route.no_challenge and visitor.can_solve() then
    return route.shadow and outcome.WOULD_CHALLENGE or outcome.CHALLENGED, 0
  end
  return route.shadow and outcome.WOULD_SHED or outcome.SHED, SHED_WAIT
end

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
    return route.shadow and outcome.WOULD_PACE or outcome.PACED, wait
  elseif limit.newcomers and bucket.take(counters, limit.newcomers, "", counter_time) then
    return route.shadow and outcome.WOULD_SHED or outcome.SHED, SHED_WAIT
  end
  return outcome.ALLOWED
end

---@param lists Verdicts
---@param counters Counters
---@param route Route
---@param address string
---@param client string
---@param now number the fleet's time, by which schedules and bans run
---@param counter_time number the clock by which counters expire
---@param known string? the filter of clients with a history
---@param visitor Visitor
---@return Outcome
---@return number? wait seconds after which a refused client may try again
function M.decide(lists, counters, route, address, client, now, counter_time, known, visitor)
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
  if standing == "crawler" then
    return pace_crawler(counters, route, limit, client, counter_time)
  elseif limit.newcomers then
    return defend(counters, route, limit, client, now, counter_time, known, visitor)
  end
  local wait, delay = bucket.take(counters, limit, client, counter_time, route.delay)
  if wait then
    return route.shadow and outcome.WOULD_THROTTLE or outcome.THROTTLED, wait
  elseif delay and not route.shadow then
    return outcome.DELAYED, delay
  end
  return outcome.ALLOWED
end

return M
