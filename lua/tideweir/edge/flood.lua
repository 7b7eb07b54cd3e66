-- Runs the flood guard on the request at hand. Only an answer to a challenge makes a network call.

local challenge = require("tideweir.edge.challenge")
local client_hash = require("tideweir.flood.client_hash")
local clients = require("tideweir.client")
local device = require("tideweir.edge.device")
local events = require("tideweir.edge.events")
local guard = require("tideweir.flood.guard")
local hashing = require("tideweir.edge.hashing")
local log_variables = require("tideweir.edge.log_variables")
local outcomes = require("tideweir.outcome")
local replies = require("tideweir.edge.flood_replies")
local routes = require("tideweir.routes")
local stamps = require("tideweir.edge.stamp")
local state = require("tideweir.edge.state")

local clear_header, get_method, is_internal = ngx.req.clear_header, ngx.req.get_method, ngx.req.is_internal
local now, var = ngx.now, ngx.var

local COUNTER_EPOCH = require("tideweir.flood.bucket").EPOCH
local DEGRADE_HEADER = "X-Tideweir-Degrade"

---@type Visitor
local visitor = {
  pass = challenge.visitor.pass, can_solve = challenge.visitor.can_solve, answer = challenge.visitor.answer,
  has_captchas = challenge.has_captchas,
  device = function(route)
    return device.fingerprint(device.connection()), (device.cookie(route.session))
  end,
  target = function()
    local write = not events.READS[get_method()]
    local _, shape, query, params, ending = hashing.target(var.request_uri, write)
    return {
      shape = shape % 2 ^ 32, params = params, query = query ~= 0, referred = var.http_referer ~= nil,
      asset = not write and state.snapshot.router.static_types[ending or ""] == true,
    }
  end,
}

local M = { refusal = replies.refusal, refuse = replies.send }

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
---@return string? client that was refused
function M.check(metered)
  local snapshot = state.snapshot
  local route = snapshot and match(snapshot.router)
  -- A request that is stamped has been here before, and was then redirected internally.
  if is_internal() and stamps.get() then
    return route
  end
  clear_header(DEGRADE_HEADER)
  clear_header("X-AITF-Score")
  if not (snapshot and route and state.lists) or state.off then
    return route
  end
  local address, client = clients.identify(var.binary_remote_addr)
  -- A trial changes flood limits alone: the route that is returned, for the llm guard, is the policy's own.
  local trial, limited_by = snapshot.trial, route
  if trial and client ~= "" and client_hash(client, trial.salt) < trial.cutoff then
    limited_by = match(trial.router)
  end
  local time = now()
  local outcome, wait = guard.decide(state, limited_by, address, client, time + state.skew, time - COUNTER_EPOCH,
    (metered or route.llm) and challenge.caller or visitor)
  -- A refusal gets no cookie, and most are folded into an earlier one's event, so what it accepts can wait.
  local refused, page = replies.SENT_FOR[outcome], nil
  if not refused then
    page = device.wants_page()
  end
  stamps.set(limited_by, outcome, client, page)
  if outcome == outcomes.ALLOWED then
    return route
  end
  log_variables.of_flood(outcome)
  if refused then
    return route, outcome, wait, limited_by, client
  elseif outcome == outcomes.DEGRADED then
    ngx.req.set_header(DEGRADE_HEADER, "1")
    var.tideweir_degrade = "1"
  elseif outcome == outcomes.DELAYED then
    if route.agent then
      return route, nil, wait -- it waits in the agent guard's queue
    end
    ngx.sleep(wait --[[@as number]])
  end
  return route
end

return M
