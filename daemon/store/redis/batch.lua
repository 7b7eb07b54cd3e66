-- Applies an edge's batch of settlements once, however often it is sent. A worker numbers its batches and
-- begins a new run whenever one could overtake another: so one number says how far a run has been applied.
-- A call of a new batch that Redis does not know was therefore never charged.

local account = require("account")
local charge = require("tideweir.llm.charge")
local counter = require("counter")
local lease = require("lease")

local MEMORY = 7 * 86400

---Builds the record of a call that ran on an outage allowance, or whose reservation was lost. It holds a
---request, and nothing else, in those of its windows that have not passed. A revoked key is charged too.
---@param request table what the edge asked, or would have
---@param usage table
---@param now number
---@return table call
local function unreserved(request, usage, now)
  local id, began = usage.key, tonumber(usage.began) or now
  local quota = account.quota_of(id) or {}
  if not quota.meters then
    local plan = id:find("^ext_") and request.unknown_keys_plan
    quota = account.without_key(usage.group, plan)
    quota.stranger = plan and id or nil
  end
  local call = account.new_call(id, quota, request, math.min(began, now))
  call.input, call.group = charge.input(request, 1), usage.group
  for _, meter in ipairs(quota.meters) do
    for _, window in ipairs(account.covers(meter, call.model) and meter.windows or {}) do
      local gauge = account.gauge(id, quota, meter, window, request.day, now)
      if (gauge.ends or call.began + gauge.length) > now then
        local slices = counter.load(gauge.key, now)
        gauge.slice = counter.id(counter.add(gauge, slices, call.began, 1, 0, 0))
        gauge.held_tokens, gauge.held_money = 0, 0
        counter.save(gauge.key, slices, now)
        call.gauges[#call.gauges + 1] = gauge
      end
    end
  end
  return call
end

---@param usage string
---@param request string
---@param now number
local function settle(usage, request, now)
  local decoded = cjson.decode(usage)
  lease.settle(decoded, now, function()
    return unreserved(cjson.decode(request), decoded, now)
  end)
end

---@param batch string its run and number, then each settlement and its request, with a tab after each
---@param now number
---@return string? fault of a settlement that could not be applied; the others were
return function(batch, now)
  local from = 1
  local function next_field()
    local first, tab = from, batch:find("\t", from, true)
    from = tab and tab + 1 or from
    return tab and batch:sub(first, tab - 1)
  end
  local mark, number = account.PREFIX .. "sent:" .. next_field(), next_field()
  if tonumber(number) <= (tonumber(redis.call("GET", mark)) or 0) then
    return nil
  end
  redis.call("SET", mark, number, "EX", MEMORY)
  local fault
  for usage in next_field do
    local ok, err = pcall(settle, usage, next_field(), now)
    if not ok then
      fault = type(err) == "table" and err.err or tostring(err)
    end
  end
  return fault
end
