-- Tells an edge what a key has left, for it to count down if Redis goes away. tideweir.llm.outage reads it.

local account = require("account")
local strangers = require("strangers")

local MEASURES = { "requests", "tokens", "money" }
local CHANGES = account.PREFIX .. "key-changes"
local CHANGES_AT_ONCE = 1000

local M = {}

---@param call table
---@param quota table
---@param readings Reading[]
---@param correction number
---@return string? terms nil for a key that may be made up
---@return boolean? by_model they hold for the call's model alone
function M.terms(call, quota, readings, correction)
  if call.stranger and not (call.key == call.stranger and strangers.is_proven(call.key)) then
    return nil
  end
  local limits, by_model = {}, nil
  for _, meter in ipairs(quota.meters) do
    by_model = by_model or (meter.allowed or meter.pattern) and true
    if meter.concurrency and account.covers(meter, call.model) then
      local _, name = account.meter_name(call.key, quota, meter)
      limits[#limits + 1] = { name, "slots", meter.concurrency, meter.concurrency }
    end
  end
  for _, reading in ipairs(readings) do
    local gauge = reading.gauge
    for _, measure in ipairs(MEASURES) do
      local limit = gauge[measure]
      if limit then
        local name = gauge.key:sub(#account.PREFIX + #"count:" + 1)
        limits[#limits + 1] = { name, measure, limit, limit - reading[measure], gauge.weight, gauge.length }
      end
    end
  end
  return cjson.encode({
    at = call.began, ends = quota.expires, correction = correction, weight = quota.meters[1].weight, limits = limits,
  }), by_model
end

---Lists the accounts whose keys have changed since an entry of the log.
---@param since string
---@return string[] # the latest entry's id, then the accounts with spaces between; "*" for too many
function M.changes(since)
  local entries = redis.call("XREVRANGE", CHANGES, "+", "(" .. since, "COUNT", CHANGES_AT_ONCE)
  local accounts = {}
  for i, entry in ipairs(entries) do
    accounts[i] = entry[2][2]
  end
  return { entries[1] and entries[1][1] or since, #entries == CHANGES_AT_ONCE and "*" or table.concat(accounts, " ") }
end

return M
