-- Runs the daemon's call script, which comes with the snapshot, in Redis.

local faults = require("tideweir.edge.faults")
local keys = require("tideweir.edge.keys")
local redis = require("tideweir.edge.redis")
local state = require("tideweir.edge.state")

local SILENT_TICKS = 3
-- After Redis has said that it holds no data, or cannot store more.
local PAUSE_SECONDS = 0.2

---@alias Operation "reserve"|"settle_batches"|"renew"|"changes"

local waiting, silent_ticks, paused_at = false, 0, 0

local M = {}

---Counts in ticks, not in time: a worker that was kept off the processor has not yet read Redis's answer.
function M.tick()
  silent_ticks = waiting and silent_ticks + 1 or 0
end

---Says that Redis has answered none of this worker's calls for a while, though none has timed out yet.
---@return boolean
function M.stalled()
  return silent_ticks > SILENT_TICKS
end

---@return boolean
function M.available()
  return state.snapshot ~= nil and not state.lost and not redis.down
    and math.abs(ngx.now() - paused_at) > PAUSE_SECONDS
end

---@param now number
---@return string
function M.millis(now)
  return string.format("%.0f", now * 1000)
end

---@param millis string
---@param operation Operation
---@param ... any
---@return any reply nil or false if it failed
function M.run_at(millis, operation, ...)
  if not M.available() then
    return nil
  end
  local llm = state.snapshot.llm
  waiting = true
  local reply, err = redis.call("evalsha", llm.script_sha, 1, keys.CALLS, operation, millis, ...)
  if reply == false and err and err:find("^NOSCRIPT") then
    reply, err = redis.call("eval", llm.script, 1, keys.CALLS, operation, millis, ...)
  end
  waiting, silent_ticks = false, 0
  if reply == false and err then
    local lost = err:find("^NODATA")
    paused_at = (lost or err:find("^OOM") or err:find("^MISCONF")) and ngx.now() or paused_at
    faults.report(lost and state.LOST or "Redis refused the call script", not lost and err or nil)
  end
  return reply
end

---@param operation Operation
---@param ... any
---@return any reply nil or false if it failed
function M.run(operation, ...)
  return M.run_at(M.millis(state.now()), operation, ...)
end

return M
