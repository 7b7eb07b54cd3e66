-- Decides a request that is not the usual one: its client is on the ladder or shares its address, a botnet is at
-- work, or the route is in defence.

local bucket = require("tideweir.flood.bucket")
local outcome = require("tideweir.outcome")
local regulars = require("tideweir.flood.regulars")
local rungs = require("tideweir.flood.rungs")
local verdicts = require("tideweir.verdicts")

local WORK, CAPTCHA, SHUT = 1, 2, 3
-- The next token is no promise to a client that shares the bucket with a crowd.
local SHED_WAIT = 5
-- What one pass is good for, over all routes. Past it, the holder has none.
local PASS = { interval = 1 / 5, window = 60, bucket = "pass " }
---@type Terms
local USUAL = { gate = 0, factor = 1, ends = 0 }

local IN_SHADOW = {
  [outcome.THROTTLED] = outcome.WOULD_THROTTLE, [outcome.SHED] = outcome.WOULD_SHED,
  [outcome.CHALLENGED] = outcome.WOULD_CHALLENGE, [outcome.SUSPECTED] = outcome.WOULD_SUSPECT,
  [outcome.CAPTCHA] = outcome.WOULD_CAPTCHA, [outcome.DEGRADED] = outcome.WOULD_DEGRADE,
  [outcome.BANNED_AUTOMATICALLY] = outcome.WOULD_BAN, [outcome.BANNED_LONG] = outcome.WOULD_BAN,
  [outcome.DELAYED] = outcome.ALLOWED, [outcome.PACED] = outcome.WOULD_PACE,
}
local GATED = { outcome.SUSPECTED, outcome.CAPTCHA, outcome.BANNED_AUTOMATICALLY }

---What the ladder may ask about the request. Each answer has a cost.
---@class Visitor
---@field pass fun(client: string, now: number): string?, integer? the id and the level of its valid pass
---@field can_solve fun(): boolean
---@field answer fun(route: Route, client: string, now: number, counter_time: number): "right"|"captcha"|"wrong"|nil
---@field has_captchas (fun(): boolean)?
---@field device (fun(route: Route): number, number)? its fingerprint, and its cookie or 0
---@field target (fun(): Target)?

---@class Request
---@field lists Verdicts
---@field rungs Rungs
---@field counters Counters
---@field route Route
---@field client string
---@field now number the fleet's time, by which schedules and bans run
---@field counter_time number the clock by which counters expire
---@field known string? the filter of clients with a history
---@field visitor Visitor

local M = { SHED_WAIT = SHED_WAIT }

---@param shadow boolean?
---@param result Outcome
---@param wait number?
---@return Outcome
---@return number? wait
function M.unless_shadow(shadow, result, wait)
  return shadow and IN_SHADOW[result] or result, wait
end

---@param r Request
---@return string?
local function answer_of(r)
  if not (r.route.no_challenge or r.route.shadow) then
    return r.visitor.answer(r.route, r.client, r.now, r.counter_time)
  end
end

---An automatic ban ends with a captcha, unless it is a long one. The daemon then lifts it on the other nodes.
---@param r Request
---@param device string the bytes of a banned device, or ""
---@param ends number
---@param long boolean?
---@return Outcome
---@return number? wait
function M.banned(r, device, ends, long)
  if not long and answer_of(r) == "captcha" then
    verdicts.lift(r.lists, r.client, device)
    return outcome.CAPTCHA_SOLVED, 0
  end
  return M.unless_shadow(r.route.shadow, long and outcome.BANNED_LONG or outcome.BANNED_AUTOMATICALLY, ends - r.now)
end

---@param r Request
---@param limit Limit
---@param factor number
---@return Pace
local function scaled(r, limit, factor)
  if factor == 1 or r.route.fixed then
    return limit
  end
  local interval = limit.interval / factor
  return { interval = interval, window = math.max(limit.window, interval), bucket = limit.bucket, fleet = true }
end

---@param r Request
---@return Terms?
local function signature_terms(r)
  local fingerprint = r.visitor.device(r.route)
  for _, subject in ipairs(rungs.signatures(r.client, fingerprint, r.visitor.target())) do
    local terms = rungs.terms(r.rungs, subject, r.now)
    if terms then
      return terms
    end
  end
end

---Asks for the pass that some terms require.
---@param r Request
---@param terms Terms
---@return Outcome? refusal
---@return number? wait
local function check_gate(r, terms)
  -- A page's assets can solve nothing, and a page that is held back loads none.
  local target = terms.gate < SHUT and r.visitor.target()
  if target and target.asset and target.referred then
    return nil
  end
  local gate = terms.gate == CAPTCHA and not r.visitor.has_captchas() and WORK or terms.gate
  local pass, level = r.visitor.pass(r.client, r.now)
  if pass and level >= math.min(gate, CAPTCHA) and not bucket.take(r.counters, PASS, pass, r.counter_time) then
    return nil
  end
  return M.unless_shadow(r.route.shadow or terms.shadow, GATED[gate], terms.ends - r.now)
end

---In defence, clients with no history share one bucket, and those under observation get none of it.
---@param r Request
---@param limit Limit
---@param observed boolean?
---@param answered boolean
---@return Outcome? refusal
---@return number? wait
local function defend(r, limit, observed, answered)
  if not answered then
    if not observed and regulars.has(r.known, r.client) then
      return nil
    end
    local pass = r.visitor.pass(r.client, r.now)
    if (pass and not bucket.take(r.counters, PASS, pass, r.counter_time))
      or not (observed or bucket.take(r.counters, limit.newcomers, "", r.counter_time)) then
      return nil
    end
  end
  if not r.route.no_challenge and r.visitor.can_solve() then
    return M.unless_shadow(r.route.shadow, outcome.CHALLENGED, 0)
  end
  return M.unless_shadow(r.route.shadow, outcome.SHED, SHED_WAIT)
end

---@param visitor Visitor
---@param route Route
---@return string device
---@return boolean by_cookie
function M.device(visitor, route)
  local fingerprint, cookie = visitor.device(route)
  return rungs.bytes(cookie ~= 0 and cookie or math.max(fingerprint, 1)), cookie ~= 0
end

---Finds a device's terms and its bucket at a shared address. A cookie has one client's limit. A fingerprint, which
---many people may have, has half of the address's; daemon/risk/people.go applies the same rule.
---@param r Request
---@param address Terms
---@return Terms terms
---@return string owner of the bucket
---@return number factor
local function place_device(r, address)
  local device, by_cookie = M.device(r.visitor, r.route)
  local owner, allowance = r.client .. device, by_cookie and 1 or math.max(address.factor / 2, 1)
  local own = rungs.terms(r.rungs, "d" .. owner, r.now)
  if not own then
    return address, owner, allowance
  elseif not own.shape then
    return own, owner, allowance * (own.shadow and 1 or own.factor)
  elseif own.shape == r.visitor.target().shape then
    return own, owner .. "s", own.shadow and allowance or own.factor
  end
  return USUAL, owner, allowance
end

---@param r Request
---@param limit Limit
---@param address Terms? those of the client
---@param scored boolean whether the ladder applies here
---@return Outcome
---@return number? wait
function M.decide(r, limit, address, scored)
  address = address or USUAL
  local terms, owner, factor = address, r.client, address.shadow and 1 or address.factor
  if address.shared then
    terms, owner, factor = place_device(r, address)
  end
  local gate = terms
  if terms.gate == 0 and scored and r.rungs.signatures and not address.trusted then
    gate = signature_terms(r) or terms
  end

  local pace = scaled(r, limit, factor)
  -- Whatever the gate: an answer has another query and referer, and so other signatures, than its page had.
  local answer = answer_of(r)
  if answer == "right" or answer == "captcha" then
    -- The page, its answer and the redirect are one visit, and cost one token together.
    bucket.give_back(r.counters, pace, owner, r.counter_time)
    return answer == "right" and outcome.SOLVED or outcome.CAPTCHA_SOLVED, 0
  end
  local wait, delay = bucket.take(r.counters, pace, owner, r.counter_time, r.route.delay)
  local refusal, refusal_wait
  if not wait and gate.gate > 0 then
    refusal, refusal_wait = check_gate(r, gate)
    if refusal and not gate.shadow then
      return refusal, refusal_wait
    end
  end
  -- Last, so that a device that is refused takes nothing from the others.
  if address.shared and not wait then
    -- A larger allowance starts afresh, or it would inherit the debt that showed the need for it.
    local whole = scaled(r, limit, address.factor)
    owner = whole.interval < limit.interval and r.client .. string.char(address.factor) or r.client
    wait = bucket.take(r.counters, whole, owner, r.counter_time, r.route.delay)
  end
  if wait then
    return M.unless_shadow(r.route.shadow, outcome.THROTTLED, wait)
  end
  if limit.newcomers then
    local shed, shed_wait = defend(r, limit, terms.observed and not terms.shadow, answer == "wrong")
    if shed then
      return shed, shed_wait
    end
  end
  if refusal then
    return refusal, refusal_wait
  elseif delay then
    return M.unless_shadow(r.route.shadow, outcome.DELAYED, delay)
  elseif terms.degraded then
    return M.unless_shadow(r.route.shadow or terms.shadow, outcome.DEGRADED)
  end
  return terms.observed and outcome.OBSERVED or outcome.ALLOWED
end

return M
