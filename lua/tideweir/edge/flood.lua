-- Runs the flood guard on the request at hand, with no network call.

local clients = require("tideweir.client")
local guard = require("tideweir.flood.guard")
local outcomes = require("tideweir.outcome")
local refusals = require("tideweir.edge.refusal")
local routes = require("tideweir.routes")
local state = require("tideweir.edge.state")

local get_method, now, var = ngx.req.get_method, ngx.now, ngx.var
local counters = ngx.shared.tideweir_counters --[[@as Counters]]

-- Counting from 2027 rather than 1970 leaves a double enough digits to add a microsecond.
local COUNTER_EPOCH = 1798761600

local M = {}

---@return Route? route nil until the first snapshot arrives
function M.route()
  local snapshot = state.snapshot
  if not snapshot then
    return nil
  end
  local router = snapshot.router
  local route = routes.match(router, router.uses_host and var.host or nil, get_method(), var.uri)
  return route
end

---@return Route? route
---@return Outcome? refusal
---@return number? wait
function M.check()
  local route, lists = M.route(), state.lists
  -- A request that is marked has been here before, and was then redirected internally.
  if not (route and lists) or state.off or var.tideweir_mark ~= "" then
    return route
  end
  local address, client = clients.identify(var.binary_remote_addr)
  local time = now()
  local outcome, wait = guard.decide(lists, counters, route, address, client, time + state.skew, time - COUNTER_EPOCH)
  var.tideweir_mark = route.marks[outcome] .. client
  if outcome == outcomes.THROTTLED or outcome == outcomes.BANNED then
    return route, outcome, wait
  end
  return route
end

---@param outcome Outcome
---@param wait number
---@return Refusal
function M.refusal(outcome, wait)
  if outcome == outcomes.BANNED then
    return { status = 403, code = "banned", message = "Requests from this address are blocked.", wait = wait }
  end
  return { status = 429, code = "address_rate", message = "Too many requests from this address.", wait = wait }
end

---@param outcome Outcome
---@param wait number
function M.refuse(outcome, wait)
  local refusal, reference = M.refusal(outcome, wait), refusals.reference()
  refusals.send(refusal, reference, "text/plain", refusal.message .. "\nReference: " .. reference .. "\n")
end

return M
