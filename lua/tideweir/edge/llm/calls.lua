-- This worker's open LLM calls: it renews their leases, and gets each one's settlement to Redis.

local activity = require("tideweir.edge.activity")
local allowances = require("tideweir.edge.llm.allowances")
local cjson = require("cjson").new()
local crypto = require("tideweir.edge.crypto")
local faults = require("tideweir.edge.faults")
local redis = require("tideweir.edge.redis")
local script = require("tideweir.edge.llm.script")
local settlement = require("tideweir.llm.settlement")
local spool = require("tideweir.edge.llm.spool")
local tallies = require("tideweir.edge.llm.tallies")

local BATCH = 200
local RENEW_SECONDS = 3
-- A location with a log handler that does not call ours never reports the end of its calls.
local UNLOGGED_SECONDS, SILENT_SECONDS = 10, 3600
local ROUNDS_PER_TIMER = 60

local by_id = {} ---@type table<string, Call>
local unsent, sending, renewing = {}, false, false
local id_prefix, serial = nil, 0
-- Redis must get a run's batches in order; see daemon/store/redis/batch.lua.
local run, batches_sent, run_is_spooled = nil, 0, false

local M = { open = 0 }

---@param settlements string[]
local function send(settlements)
  for first = 1, #settlements, BATCH do
    if not run or (run_is_spooled and script.available()) then -- this batch would overtake the spool
      run, run_is_spooled = crypto.random_hex(8), false
    end
    batches_sent = batches_sent + 1
    local batch = run .. "\t" .. batches_sent .. "\t"
      .. table.concat(settlements, "", first, math.min(first + BATCH - 1, #settlements))
    if run_is_spooled or not spool.send(batch) then
      run_is_spooled = true
      spool.add(batch)
    end
  end
end

local function on_send_timer()
  while unsent[1] do
    local settlements = unsent
    unsent = {}
    local ok, err = pcall(send, settlements)
    if not ok then
      faults.report("sending settlements failed", err)
    end
  end
  sending = false
end

function M.tick()
  script.tick()
  if M.open > 0 and (script.stalled() or not script.available()) then
    for _, call in pairs(by_id) do
      allowances.occupy(call)
    end
  end
  if unsent[1] and not sending then -- Nginx had no timer to spare
    sending = ngx.timer.at(0, on_send_timer) ~= nil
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
  if call.hold then
    allowances.settle(call, usage)
  end
  -- With its question, from which Redis can charge a call that it has no reservation for.
  unsent[#unsent + 1] = cjson.encode(usage) .. "\t" .. (call.grant and call.question or "") .. "\t"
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
      allowances.renew(call)
      due[#due + 1] = call
    end
  end
  for first = 1, #due, BATCH do
    local args = {}
    for i = first, math.min(first + BATCH - 1, #due) do
      args[#args + 1] = due[i].id
      args[#args + 1] = settlement.output_so_far(due[i])
    end
    for i, allowance in ipairs(script.run("renew", unpack(args)) or {}) do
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
