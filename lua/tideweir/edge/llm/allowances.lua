-- Keeps what Redis last said that each caller has left, and admits calls against it while Redis is away.
-- An allowance is void once its key or the policy has changed, or the outage has been accounted for.

local cjson = require("cjson").new()
local outage = require("tideweir.llm.outage")
local script = require("tideweir.edge.llm.script")
local settlement = require("tideweir.llm.settlement")
local spool = require("tideweir.edge.llm.spool")
local state = require("tideweir.edge.state")

-- An allowance must be no older than the first when Redis goes, and then lasts until it is as old as the second.
local FRESH_SECONDS, LIFE_SECONDS = 300, 86400
local IDLE_POLL_SECONDS = 1

local OUTRUN = {
  status = 503, code = "unavailable", message = "The reply was ended because quotas cannot be checked at the moment.",
}

---@class Call
---@field terms string? the call script's whole reply
---@field hold Hold? what it takes from an allowance

local dict, shared = ngx.shared.tideweir_allowances, ngx.shared.tideweir_state
local store = dict --[[@as Counters]]
local noted_at, polled_at = 0, 0

local M = {}

---@param from ngx.shared.DICT
---@param name string
---@return number
local function number(from, name)
  return tonumber((from:get(name))) or 0
end

---@param caller Caller
---@param ask Ask
---@return string
local function name_for_model(caller, ask)
  return caller.name .. (ask.uses_model and " model " or " ") .. (ask.model or "")
end

---@param caller Caller
---@param call Call
---@param reply string
---@param by_model boolean?
function M.keep(caller, call, reply, by_model)
  local policy = state.snapshot.policy
  call.terms = reply
  dict:set(caller.name, reply, LIFE_SECONDS, policy)
  if by_model then
    dict:set(name_for_model(caller, call.ask), reply, LIFE_SECONDS, policy)
  end
  if math.abs(ngx.now() - noted_at) > FRESH_SECONDS then
    noted_at = ngx.now()
    shared:safe_set("allowances", true, 2 * FRESH_SECONDS)
  end
end

---@param reply string
---@return table answer
---@return OutageTerms
---@return Draw[]
local function read(reply)
  local answer, line = reply:match("^(.-)\n(.*)$")
  local terms, prefix = cjson.decode(line), ("%.0f "):format(number(shared, "accounted"))
  local nodes = math.max(number(shared, "nodes"), 1)
  return cjson.decode(answer), terms, outage.draws(store, terms, nodes, prefix, state.now() * 1000)
end

---@param name string
---@return table? answer
---@return OutageTerms terms
---@return Draw[] draws
local function find(name)
  local reply, policy = dict:get(name)
  if not reply then
    return nil ---@diagnostic disable-line: missing-return-value
  end
  local answer, terms, draws = read(reply --[[@as string]])
  local void_until = math.max(number(dict, "changed " .. answer.key), number(shared, "accounted"),
    number(shared, "changes heard") - FRESH_SECONDS * 1000)
  local valid = terms.at > void_until and state.now() * 1000 < (terms.ends or math.huge)
    and (policy or 0) == state.snapshot.policy
  if not valid then
    dict:delete(name)
  end
  return valid and answer or nil, terms, draws
end

---@param caller Caller
---@return table? answer that says whose key it is
function M.owner(caller)
  return (find(caller.name))
end

---@param caller Caller
---@param call Call
---@return table? grant
function M.admit(caller, call)
  local answer, terms, draws = find(caller.name)
  if answer and answer.by_model then
    answer, terms, draws = find(name_for_model(caller, call.ask))
  end
  -- A call whose settlement had nowhere to wait would be free.
  if not (answer and spool.has_room()) then
    return nil
  end
  local hold, grant = outage.admit(store, terms, draws, call.ask)
  if not grant then
    return nil
  end
  shared:safe_set("drawn on", true)
  call.hold, call.outrun = hold, OUTRUN
  grant.key, grant.plan, grant.group, grant.scope = answer.key, answer.plan, answer.group, answer.scope
  grant.stranger, grant.unsure = answer.key:find("^ext_") and true, true
  return grant
end

---Counts a call that was running as Redis went against its key's concurrency.
---@param call Call
function M.occupy(call)
  if call.grant and call.terms and not call.hold then
    shared:safe_set("drawn on", true)
    call.hold = outage.occupy(store, (select(3, read(call.terms))))
  end
end

---@param call Call
function M.renew(call)
  if call.hold and call.grant.unsure then
    settlement.allow(call, outage.renew(store, call.hold, settlement.output_so_far(call)))
  end
end

---@param call Call
---@param usage Usage
function M.settle(call, usage)
  outage.settle(store, call.hold, usage)
end

---Learns which keys have changed, and starts afresh once Redis has been told of all that an outage used. One
---worker does.
function M.follow()
  if not shared:get("allowances") and math.abs(ngx.now() - polled_at) < IDLE_POLL_SECONDS then
    return
  end
  polled_at = ngx.now()
  local epoch, since = tostring(shared:get("changes") or ""):match("^(%S*) (%S+)$")
  local same_data = epoch == shared:get("epoch")
  local reply = script.run("changes", same_data and since or "0-0")
  if not reply then
    return
  end
  local now = state.now() * 1000
  local void_all = reply[2] == "*" or (epoch and not same_data) or (shared:get("drawn on") and spool.is_empty())
  for account in reply[2]:gmatch("%S+") do
    void_all = not dict:set("changed " .. account, now, LIFE_SECONDS) or void_all
  end
  if void_all then
    shared:safe_set("drawn on", false)
    shared:safe_set("accounted", now)
  end
  shared:safe_set("changes", (shared:get("epoch") or "") .. " " .. reply[1])
  shared:safe_set("changes heard", now)
end

return M
