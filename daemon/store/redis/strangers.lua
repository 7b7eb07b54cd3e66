-- Keeps the accounts of unknown keys, on routes whose upstream checks keys itself, to a bounded number.
-- A key is on trial until the upstream has counted tokens for it. Made-up keys never get further, so
-- they cannot take the places of real ones.

local M = {}

local PROVEN, ON_TRIAL = "tw:{llm}:strangers", "tw:{llm}:strangers-on-trial"
local PLACES = 10000
local MEMORY = 32 * 86400 * 1000
local OVERFLOW = "ext_overflow"

---@param list string
---@param now number
---@return boolean
local function has_room(list, now)
  redis.call("ZREMRANGEBYSCORE", list, "-inf", now - MEMORY)
  return redis.call("ZCARD", list) < PLACES
end

---@param list string
---@param id string
---@param now number
local function enter(list, id, now)
  redis.call("ZADD", list, now, id)
  redis.call("PEXPIRE", list, MEMORY)
end

---@param id string
---@return boolean
function M.is_proven(id)
  return redis.call("ZSCORE", PROVEN, id) ~= false
end

---Returns a key's own account, or the one that newcomers share while there is no place for them.
---@param id string
---@param now number
---@return string
function M.account(id, now)
  return (M.is_proven(id) or redis.call("ZSCORE", ON_TRIAL, id) or has_room(ON_TRIAL, now)) and id or OVERFLOW
end

---@param account string
---@param now number
function M.remember(account, now)
  if account ~= OVERFLOW then
    enter(M.is_proven(account) and PROVEN or ON_TRIAL, account, now)
  end
end

---@param id string
---@param now number
function M.prove(id, now)
  if not M.is_proven(id) and has_room(PROVEN, now) then
    redis.call("ZREM", ON_TRIAL, id)
    enter(PROVEN, id, now)
  end
end

---@param account string
function M.forget(account)
  redis.call("ZREM", ON_TRIAL, account)
end

return M
