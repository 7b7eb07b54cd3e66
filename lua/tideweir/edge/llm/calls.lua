-- This worker's open LLM calls: it renews their leases, and gets each one's settlement to Redis.

local activity = require("tideweir.edge.activity")
local cjson = require("cjson")
local crypto = require("tideweir.edge.crypto")
local faults = require("tideweir.edge.faults")
local redis = require("tideweir.edge.redis")
local script = require("tideweir.edge.llm.script")
local settlement = require("tideweir.llm.settlement")
local state = require("tideweir.edge.state")
local tallies = require("tideweir.edge.llm.tallies")

local BATCH = 200
local RENEW_SECONDS = 3
-- A location with a log handler that does not call ours never reports the end of its calls.
local UNLOGGED_SECONDS, SILENT_SECONDS = 10, 3600
local ROUNDS_PER_TIMER = 60

local spool = ngx.shared.tideweir_spool
local by_id = {} ---@type table<string, Call>
local unsent, sending, renewing = {}, false, false
local id_prefix, serial = nil, 0

local M = { open = 0 }

---@param settlements string[]
---@return boolean sent
local function send(settlements)
  for first = 1, #settlements, BATCH do
    if not script.run("settle", state.now(), unpack(settlements, first, math.min(first + BATCH - 1, #settlements))) then
      -- Some may have been applied, and Redis will ignore those.
      for i = first, #settlements do
        if not spool:rpush("settlements", settlements[i]) then
          faults.report("tideweir_spool is full, so some calls are charged by estimate")
        end
      end
      return false
    end
  end
  return true
end

local function send_unsent()
  while unsent[1] do
    local settlements = unsent
    unsent = {}
    send(settlements)
  end
end

local function on_send_timer()
  local ok, err = pcall(send_unsent)
  sending = false
  if not ok then
    faults.report("sending settlements failed", err)
  end
end

function M.drain_spool()
  send_unsent() -- in case Nginx had no timer to spare
  while script.available() and spool:llen("settlements") > 0 do
    local settlements = {}
    for _ = 1, BATCH do
      settlements[#settlements + 1] = spool:lpop("settlements")
    end
    if not send(settlements) then
      return
    end
  end
end

---@param call Call
function M.forget(call)
  if by_id[call.id] then
    by_id[call.id], M.open = nil, M.open - 1
  end
end

---@param call Call
---@param ending Ending
function M.settle(call, ending)
  M.forget(call)
  local usage = settlement.of(call, ending)
  unsent[#unsent + 1] = cjson.encode(usage)
  tallies.finish(call, usage)
  -- No delay: the caller's next call may already be waiting for this one's slot.
  sending = sending or ngx.timer.at(0, on_send_timer) ~= nil
end

local function renew_due()
  if ngx.worker.exiting() then
    redis.probe() -- the timer that does this went with the reload
    activity.flush_if_leaving()
  end
  local now, due = ngx.now(), {}
  for _, call in pairs(by_id) do
    local finished = call.reply and call.reply.finished
    if call.heard then
      call.heard, call.heard_at = false, now
    end
    if now - call.heard_at > (finished and UNLOGGED_SECONDS or SILENT_SECONDS) then
      M.settle(call, { status = call.status or 499, sent = true, abandoned = true })
    elseif call.grant and now - call.renewed_at >= RENEW_SECONDS then
      due[#due + 1] = call
    end
  end
  for first = 1, #due, BATCH do
    local args = {}
    for i = first, math.min(first + BATCH - 1, #due) do
      args[#args + 1] = due[i].id
      args[#args + 1] = settlement.output_so_far(due[i])
    end
    for i, allowance in ipairs(script.run("renew", state.now(), unpack(args)) or {}) do
      local call = due[first + i - 1]
      call.renewed_at = now
      if allowance >= 0 then
        settlement.allow(call, allowance)
      end
    end
  end
end

---Sleeps rather than setting timers, which a reload would cancel while this worker's streams run on.
local function keep_leases()
  for _ = 1, ROUNDS_PER_TIMER do
    ngx.sleep(1)
    local ok, err = pcall(renew_due)
    if not ok then
      faults.report("renewing leases failed", err)
    end
    if M.open == 0 then
      break
    end
  end
  -- A timer's memory is freed only when it ends.
  renewing = M.open > 0 and ngx.timer.at(0, keep_leases) ~= nil
end

---Gives a call its id and ties it to the request, so that the log phase settles it however the request ends.
---@param call Call
function M.add(call)
  id_prefix = id_prefix or crypto.random_hex(8) .. "-"
  serial = serial + 1
  call.id, call.renewed_at, call.heard_at = id_prefix .. serial, ngx.now(), ngx.now()
  by_id[call.id], M.open = call, M.open + 1
  ngx.var.tideweir_call = call.id
  renewing = renewing or ngx.timer.at(0, keep_leases) ~= nil
end

---@return Call? call of the request at hand
function M.current()
  return by_id[ngx.var.tideweir_call]
end

return M
