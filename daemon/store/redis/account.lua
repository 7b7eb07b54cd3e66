-- Finds whose call it is, and which limits it meets.

local M = {}

local PREFIX = "tw:{llm}:"
local STRANGERS = PREFIX .. "strangers"
local MAX_STRANGERS = 10000
local STRANGER_MEMORY = 32 * 86400 * 1000
local SLIDING = { second = 1000, minute = 60000, hour = 3600000 }

M.PREFIX = PREFIX

---A window of one meter, with the limits that hold now.
---@class Gauge
---@field key string the Redis key of its counter
---@field owner string
---@field model string?
---@field name string
---@field period string? the day or month, unless the window slides
---@field length number? in milliseconds, if the window slides
---@field ends number?
---@field weight number
---@field requests number?
---@field tokens number?
---@field money number?
---@field reduced_until number?
---@field slice number? the slice that holds the call's reservation
---@field held_tokens number?
---@field held_money number?
---@field settled boolean?

---@param id string
---@return table?
function M.quota_of(id)
  local quota = redis.call("HGET", PREFIX .. "quotas", id)
  return quota and cjson.decode(quota) or nil
end

---Names a key that the upstream checks itself. Once there are too many, newcomers share one account.
---@param secret_hash string
---@param now number
---@return string
local function stranger_id(secret_hash, now)
  local id = "ext_" .. secret_hash:sub(1, 16)
  if not redis.call("ZSCORE", STRANGERS, id) then
    redis.call("ZREMRANGEBYSCORE", STRANGERS, "-inf", now - STRANGER_MEMORY)
    if redis.call("ZCARD", STRANGERS) >= MAX_STRANGERS then
      return "ext_overflow"
    end
  end
  return id
end

---@param request table
---@param now number
---@return string? id
---@return table? quota
---@return string? fault why the key is refused
function M.identify(request, now)
  local owner = redis.call("HGET", PREFIX .. "secrets", request.secret)
  if not owner then
    local quota = request.unknown_keys_plan and redis.call("HGET", PREFIX .. "plan-quotas", request.unknown_keys_plan)
    if not quota then
      return nil, nil, "unknown_key"
    end
    quota = cjson.decode(quota)
    quota.stranger = true
    return stranger_id(request.secret, now), quota
  end
  local id, secret_ends = owner:match("^(%S+) ?(%d*)$")
  local quota = M.quota_of(id)
  if not quota or quota.revoked then
    return id, nil, "revoked_key"
  elseif secret_ends ~= "" and now >= tonumber(secret_ends) then
    return id, nil, "rotated_key"
  elseif not quota.meters or (quota.expires and now >= quota.expires) then
    return id, nil, "expired_key"
  end
  return id, quota
end

---@param id string
---@param now number
function M.remember_stranger(id, now)
  redis.call("ZADD", STRANGERS, now, id)
  redis.call("PEXPIRE", STRANGERS, STRANGER_MEMORY)
end

---@param id string
function M.forget_stranger(id)
  redis.call("ZREM", STRANGERS, id)
end

---@param id string
---@param quota table
---@param meter table
---@return string owner the key or its group
---@return string name of the meter's counters and slots
function M.meter_name(id, quota, meter)
  local owner = meter.shared and "group:" .. quota.group or id
  return owner, meter.model and owner .. ":model:" .. meter.model or owner
end

---@param id string
---@param quota table
---@param meter table
---@param window table
---@param day { date: string, ends: number?, month_ends: number? }
---@param now number
---@return Gauge
function M.gauge(id, quota, meter, window, day, now)
  local owner, name = M.meter_name(id, quota, meter)
  local period, ends
  if window.name == "day" then
    period, ends = day.date, day.ends
  elseif window.name == "month" then
    period, ends = day.date:sub(1, 7), day.month_ends
  end
  local gauge = {
    key = PREFIX .. "count:" .. name .. ":" .. (period or window.name),
    owner = owner, model = meter.model, name = window.name, weight = meter.weight,
    period = period, ends = ends, length = SLIDING[window.name],
    requests = window.requests, tokens = window.tokens, money = window.money,
  }
  local extra = window.top_ups and window.top_ups[period]
  if extra then
    gauge.tokens = gauge.tokens and gauge.tokens + extra.tokens
    gauge.money = gauge.money and gauge.money + extra.money
  end
  local reduced = window.reduced
  if reduced and now < reduced.ends and reduced.tokens < (gauge.tokens or math.huge) then
    gauge.tokens, gauge.reduced_until = reduced.tokens, reduced.ends
  end
  return gauge
end

return M
