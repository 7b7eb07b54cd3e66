-- Runs the flood guard on the request at hand. Only a right answer to a challenge makes a network call.

local challenge = require("tideweir.edge.challenge")
local client_hash = require("tideweir.flood.client_hash")
local clients = require("tideweir.client")
local crawler = require("tideweir.crawler")
local events = require("tideweir.edge.events")
local guard = require("tideweir.flood.guard")
local outcomes = require("tideweir.outcome")
local refusals = require("tideweir.edge.refusal")
local routes = require("tideweir.routes")
local state = require("tideweir.edge.state")

local get_method, is_internal, now, var = ngx.req.get_method, ngx.req.is_internal, ngx.now, ngx.var
local counters = ngx.shared.tideweir_counters --[[@as Counters]]

-- Counting from 2027 rather than 1970 leaves a double enough digits to add a microsecond.
local COUNTER_EPOCH = 1798761600

---@param names string
---@return table<Outcome, boolean>
local function among(names)
  local set = {}
  for name, outcome in pairs(outcomes) do
    set[outcome] = (" " .. names .. " "):find(" " .. name .. " ", 1, true) ~= nil
  end
  return set
end

-- The outcomes that we answer ourselves, and those after which a crawler's claim is passed on.
local STOPS = among("THROTTLED BANNED SHED PACED CHALLENGED SOLVED")
local CLAIMS = among("THROTTLED BANNED WOULD_THROTTLE WOULD_BAN")

local FORM_ADVICE = "\nYour form was not sent. Open any page of this site in another tab, then reload this one."

local M = {}

---@param router Router
---@return Route
local function match(router)
  local route = routes.match(router, router.uses_host and var.host or nil, get_method(), var.uri)
  return route
end

---@return Route? route nil until the first snapshot arrives
function M.route()
  return state.snapshot and match(state.snapshot.router)
end

---@param metered boolean the location includes llm.conf
---@return Route? route
---@return Outcome? refusal
---@return number? wait
---@return Route? limited_by the route that refused, which in a trial may be the candidate's
function M.check(metered)
  local snapshot, lists = state.snapshot, state.lists
  local route = snapshot and match(snapshot.router)
  -- A request that is marked has been here before, and was then redirected internally.
  if not (snapshot and route and lists) or state.off or (is_internal() and var._tw ~= "") then
    return route
  end
  local address, client = clients.identify(var.binary_remote_addr)
  -- A trial changes flood limits alone: the route that is returned, for the llm guard, is the policy's own.
  local trial, limited_by = snapshot.trial, route
  if trial and client ~= "" and client_hash(client, trial.salt) < trial.cutoff then
    limited_by = match(trial.router)
  end
  local time = now()
  local outcome, wait = guard.decide(lists, counters, limited_by, address, client,
    time + state.skew, time - COUNTER_EPOCH, snapshot.regulars,
    (metered or route.llm) and challenge.caller or challenge.visitor)
  var._tw = limited_by.marks[outcome] .. client
  -- Only a crawler that meets a limit needs verifying, so other requests pay nothing for it.
  if CLAIMS[outcome] and crawler.claimed_by(var.http_user_agent) then
    events.record_claim(address)
  end
  if STOPS[outcome] then
    return route, outcome, wait, limited_by
  elseif outcome == outcomes.DELAYED then
    if route.agent then
      return route, nil, wait -- it waits in the agent guard's queue
    end
    ngx.sleep(wait --[[@as number]])
  end
  return route
end

---@param outcome Outcome
---@param wait number
---@return Refusal
function M.refusal(outcome, wait)
  if outcome == outcomes.BANNED then
    return { status = 403, code = "banned", message = "Requests from this address are blocked.", wait = wait }
  elseif outcome == outcomes.SHED then
    return { status = 429, code = "shed", message = "The site is very busy; please try again shortly.", wait = wait }
  end
  return { status = 429, code = "address_rate", message = "Too many requests from this address.", wait = wait }
end

---@param outcome Outcome
---@param wait number
---@param route Route
function M.refuse(outcome, wait, route)
  if outcome == outcomes.CHALLENGED then
    return challenge.serve(route)
  elseif outcome == outcomes.SOLVED then
    return challenge.admit()
  end
  local refusal, reference = M.refusal(outcome, wait), refusals.reference()
  local advice = outcome == outcomes.SHED and get_method() == "POST" and challenge.wants_page() and FORM_ADVICE or ""
  refusals.send(refusal, reference, "text/plain", refusal.message .. advice .. "\nReference: " .. reference .. "\n")
end

return M
