-- Finds whose call it is, and which limits it meets.

local charge = require("tideweir.llm.charge")
local strangers = require("strangers")

local M = {}

local PREFIX = "tw:{llm}:"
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

---@param name string
---@return table[]?
local function common_meters(name)
  local meters = redis.call("HGET", PREFIX .. "meters", name)
  return meters and cjson.decode(meters) or nil
end

---Returns a key's quota with its group's meters after its own. It has none if its plan or group is gone.
---@param id string
---@return table?
function M.quota_of(id)
  local text = redis.call("HGET", PREFIX .. "quotas", id)
  local quota = text and cjson.decode(text) or nil
  if not quota or quota.revoked then
    return quota
  end
  quota.meters = quota.meters or common_meters("plan:" .. quota.plan)
  if quota.meters and quota.group then
    local shared = common_meters("group:" .. quota.group)
    for _, meter in ipairs(shared or {}) do
      table.insert(quota.meters, meter)
    end
    quota.meters = shared and quota.meters
  end
  return quota
end

---Returns what can still be charged when a key has no quota of its own: it is unknown, or was revoked.
---@param group string?
---@param plan string?
---@return table quota
function M.without_key(group, plan)
  local meters = plan and common_meters("plan:" .. plan) or group and common_meters("group:" .. group)
  return { group = group, meters = meters or {} }
end

---@param request table
---@param now number
---@return string? id
---@return table? quota
---@return string? fault why the key is refused
function M.identify(request, now)
  local owner = redis.call("HGET", PREFIX .. "secrets", request.secret)
  if not owner then
    local meters = request.unknown_keys_plan and common_meters("plan:" .. request.unknown_keys_plan)
    if not meters then
      return nil, nil, "unknown_key"
    end
    local stranger = "ext_" .. request.secret:sub(1, 16)
    return strangers.account(stranger, now), { meters = meters, stranger = stranger, plan = request.unknown_keys_plan }
  end
  local id, secret_ends = owner:match("^(%S+) ?(%d*)$")
  local quota = M.quota_of(id)
  if not quota or quota.revoked then
    return id, nil, "revoked_key"
  elseif secret_ends ~= "" and now >= tonumber(secret_ends) then
    return id, nil, "rotated_key"
  elseif not quota.meters or (quota.expires and now >= quota.expires) then
    return id, nil, "expired_key"
  elseif secret_ends ~= "" then
    quota.expires = math.min(quota.expires or math.huge, tonumber(secret_ends) or 0)
  end
  return id, quota
end

---@param id string
---@param quota table
---@param request table
---@param began number
---@return table call that holds nothing yet
function M.new_call(id, quota, request, began)
  return {
    id = request.id, key = id, group = quota.group, stranger = quota.stranger, route = request.route,
    model = request.model or "", began = began, hour = request.hour, date = request.day.date,
    currency = request.currency, price = request.price, flat_cost = charge.flat(request.flat_cost),
    unpriced = request.unpriced, text_estimate = request.all_text and request.text or nil, slots = {}, gauges = {},
  }
end

---@param meter table
---@param model string
---@return boolean
function M.covers(meter, model)
  return not meter.pattern or model:lower():find(meter.pattern) ~= nil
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
