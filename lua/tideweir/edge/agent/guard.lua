-- The agent guard's access phase: scores a request, and makes it wait if it is an agent's. When it fails,
-- the request passes.

local admission = require("tideweir.edge.llm.admission")
local behaviour = require("tideweir.agent.behaviour")
local bodies = require("tideweir.edge.agent.body")
local clients = require("tideweir.client")
local credentials = require("tideweir.edge.llm.credentials")
local debugging = require("tideweir.edge.agent.debug")
local faults = require("tideweir.edge.faults")
local fingerprint = require("tideweir.agent.fingerprint")
local log_variables = require("tideweir.edge.log_variables")
local memo = require("tideweir.memo")
local queue = require("tideweir.edge.agent.queue")
local refusals = require("tideweir.edge.refusal")
local state = require("tideweir.edge.state")
local tickets = require("tideweir.edge.agent.tickets")
local trails = require("tideweir.edge.agent.trails")
local verdicts = require("tideweir.verdicts")

local crc32, now, req, var = ngx.crc32_long, ngx.now, ngx.req, ngx.var

local SCORE, DEGRADE = "X-AITF-Score", "X-Tideweir-Degrade"
local PRIORITY_SCOPE, DEGRADED_SCORE = "ai-workflow", 0.7
local LONGEST_TOOL_CALL_ID = 64
local LAST_NUMBER, LARGEST_ID = "^.*%D(%d+)", 1e15
local CLIENT_LEFT = 499

local ACTIONS = { queue = "delay", degrade = "degrade", would_queue = "would_delay" }
local REFUSALS = {
  full = { status = 429, code = "queue_full", wait = 5, message = "Too many automated requests are waiting." },
  late = { status = 429, code = "queue_wait", wait = 5, message = "This request's turn did not come in time." },
}

local M = {}

---@param value string|string[]|nil
---@return boolean
local function is_true(value)
  return value ~= nil and (value == "1" or tostring(value):lower() == "true")
end

local last_number = memo(function(target)
  return tonumber(target:match(LAST_NUMBER) or "") or false
end)

local endpoint_of = memo(function(path)
  return crc32((path:gsub("%d+", "")))
end)

---@param route Route
---@param headers table
---@param gist Gist
---@return Visit
local function visit_of(route, headers, gist)
  local target = var.request_uri
  local in_target, in_body = last_number(target), gist.declared.id
  local id = (in_target or in_body) and (in_target or 0) + (in_body or 0)
  return {
    resource = (crc32(target) + gist.hash) % 2 ^ 32, endpoint = endpoint_of(var.uri),
    id = id and id < LARGEST_ID and id or nil, bare = behaviour.bareness(headers), strained = tickets.strained(route),
  }
end

---People behind one address are told apart by their cookies. Other callers get no such benefit.
---@param caller string
---@param headers table
---@param visit Visit
---@param account Account?
---@return string
local function trail_name(caller, headers, visit, account)
  local session = not account and visit.bare == 0 and (headers.cookie or headers.authorization)
  if not session then
    return caller
  end
  return ("%s %d"):format(caller, crc32(type(session) == "table" and table.concat(session) or session))
end

---@param ticket Ticket
---@param priority boolean
---@param flood_wait number?
---@return Refusal?
local function hold(ticket, priority, flood_wait)
  local route, caller, declared = ticket.route, ticket.key or ticket.client, ticket.declared
  local id = declared.tool_call_id
  if id and #id > LONGEST_TOOL_CALL_ID then
    id = ("%s~%08x"):format(id:sub(1, LONGEST_TOOL_CALL_ID - 9), crc32(id))
  end
  ---@type QueuePlace
  local place = {
    caller = caller, priority = priority, lock = id and "tool " .. #caller .. " " .. caller .. id,
    joined = ticket.began, due = ticket.began + math.max(fingerprint.delay(ticket.score), flood_wait or 0),
  }
  -- A client that hangs up ends this thread, and the ticket is closed as it stands.
  declared.tool_call_id, ticket.place, ticket.decision = id, place, "left"
  local ending = queue.wait(route, place)
  if ending == "left" then
    return ngx.exit(CLIENT_LEFT)
  end
  ticket.waited, ticket.decision = now() - ticket.began, REFUSALS[ending] and "refuse" or "queue"
  if ending == "run" and place.depth >= route.agent.degrade_past and ticket.score > DEGRADED_SCORE then
    ticket.decision, var.tideweir_degrade = "degrade", "1"
    req.set_header(DEGRADE, "1")
  end
  if ticket.trail then
    trails.waited(ticket.trail, 0, now())
  end
  return REFUSALS[ending]
end

---@param route Route
---@param headers table
---@param gist Gist
---@param account Account?
---@param flood_wait number?
---@return Refusal?
local function pace(route, headers, gist, account, flood_wait)
  local settings, declared, time = route.agent --[[@as AgentSettings]], gist.declared, now()
  local address, client = clients.identify(var.binary_remote_addr)
  local standing = address == "" and "proxy" or verdicts.standing(state.lists, address, client, time + state.skew)
  local key, scope = account and account.key, account and account.scope
  local visit = visit_of(route, headers, gist)
  -- What comes through a proxy is many clients' behaviour, and a preflight is the browser's own doing.
  local trail = (key or standing ~= "proxy") and not (headers["access-control-request-method"]
    and req.get_method() == "OPTIONS") and trail_name(key or client, headers, visit, account) or nil
  local vector = fingerprint.vector(declared, trails.observe(trail, visit, time), visit.bare,
    settings.foreign_scopes[scope])
  local score = fingerprint.score(vector, settings.weights)
  local reason = standing ~= "allowed" and fingerprint.reason(declared, score, settings)
    or flood_wait and "flood_limit" or nil
  ---@type Ticket
  local ticket = {
    route = route, client = client, key = key, trail = trail, vector = vector, score = score, declared = declared,
    decision = reason and "would_queue" or "pass", reason = reason, began = time, waited = 0,
  }
  tickets.add(ticket)
  req.set_header(SCORE, ("%.2f"):format(score))
  local refusal
  if reason and not route.shadow then
    refusal = hold(ticket, scope == PRIORITY_SCOPE or is_true(headers["x-aitf-opt-in"]), flood_wait)
  elseif declared.tool_call_id then
    declared.tool_call_id = nil
  end
  if refusal then
    log_variables.set("refuse", refusal.code)
  elseif reason then
    log_variables.set(ACTIONS[ticket.decision], reason)
  end
  if is_true(headers["x-aitf-debug"]) and debugging.allowed(settings, address, account) then
    debugging.answer(ticket)
  end
  return refusal
end

---A request that has a ticket has been here before, and was then redirected internally.
---@param route Route
---@return boolean
function M.applies(route)
  return route.agent ~= nil and not state.off and not (req.is_internal() and var.tideweir_ticket ~= "")
end

---@param ok boolean
---@param result any
---@return any result nil after a fault
local function forgive(ok, result)
  if not ok then
    faults.report("the agent guard failed, and lets requests pass", result)
  end
  return ok and result or nil
end

---For the llm guard, which has read the body and checked the key itself.
---@param text string?
---@param route Route
---@return Gist
function M.gist(text, route)
  return text and forgive(pcall(bodies.gist, text, route.agent)) or bodies.NOTHING
end

---@param route Route
---@param headers table
---@param gist Gist
---@param account Account?
---@param flood_wait number? seconds until the request's token in the flood bucket is due
---@return Refusal?
function M.pace(route, headers, gist, account, flood_wait)
  return forgive(pcall(pace, route, headers, gist, account, flood_wait))
end

---@param route Route
---@param flood_wait number?
---@return Refusal?
local function check(route, flood_wait)
  if not M.applies(route) then
    return nil
  end
  local headers = setmetatable(req.get_headers(0), nil) -- its look-up would retry every absent name
  local credential = route.agent.keyed and credentials.in_headers(headers)
  local account = credential and admission.account({ secret = credential.hash, name = credential.hash }) or nil
  return (pace(route, headers, bodies.read(req.get_method(), headers, route.agent), account, flood_wait))
end

---Guards a request that the llm guard does not.
---@param route Route
---@param flood_wait number?
---@return boolean refused
function M.guard(route, flood_wait)
  local refusal = forgive(pcall(check, route, flood_wait))
  if refusal then
    local reference = refusals.reference()
    refusals.send(refusal, reference, "text/plain", refusal.message .. "\nReference: " .. reference .. "\n")
  end
  return refusal ~= nil
end

return M
