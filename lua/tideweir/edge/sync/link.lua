-- What the steps of a round share: the node's one lock on following the daemon, and calls that end the round if
-- they fail.

local redis = require("tideweir.edge.redis")

local LOCK_SECONDS = 2

local shared = ngx.shared.tideweir_state

-- Raised when Redis is away, which has been reported already, and when a new worker takes over after a reload.
local M = { AWAY = {}, LEAVING = {} }

---@param command string
---@param ... any
---@return any
function M.call(command, ...)
  shared:expire("syncing", LOCK_SECONDS)
  local reply, err = redis.call(command, ...)
  if reply == nil or ngx.worker.exiting() then
    error(reply == nil and M.AWAY or M.LEAVING)
  end
  return reply or error(err, 0)
end

---@param key string
---@param value any
function M.keep(key, value)
  local ok, err = shared:safe_set(key, value)
  if not ok then
    error("tideweir_state: " .. tostring(err), 0)
  end
end

---Does nothing if the lock is held.
---@param work fun()
---@param on_failure fun() runs under the lock, unless a new worker is to go on with the work
function M.with_lock(work, on_failure)
  -- A dict too full for the lock must not cut the node off from the policy that would make room.
  if select(2, shared:safe_add("syncing", true, LOCK_SECONDS)) == "exists" then
    return
  end
  local ok, err = pcall(work)
  if not ok and err ~= M.LEAVING then
    on_failure()
  end
  shared:delete("syncing")
  if not ok and type(err) ~= "table" then
    error(err, 0)
  end
end

return M
