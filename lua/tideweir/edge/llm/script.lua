-- Runs the daemon's call script, which comes with the snapshot, in Redis.

local faults = require("tideweir.edge.faults")
local keys = require("tideweir.edge.keys")
local redis = require("tideweir.edge.redis")
local state = require("tideweir.edge.state")

local M = {}

---@return boolean
function M.available()
  return state.snapshot ~= nil and not state.lost and not redis.down
end

---@param operation "reserve"|"settle"|"renew"
---@param now number
---@param ... any
---@return any reply nil or false if it failed
function M.run(operation, now, ...)
  if not M.available() then
    return nil
  end
  local llm, millis = state.snapshot.llm, string.format("%.0f", now * 1000)
  local reply, err = redis.call("evalsha", llm.script_sha, 1, keys.CALLS, operation, millis, ...)
  if reply == false and err and err:find("^NOSCRIPT") then
    reply, err = redis.call("eval", llm.script, 1, keys.CALLS, operation, millis, ...)
  end
  if reply == false then
    faults.report("Redis refused the call script", err)
  end
  return reply
end

return M
