-- Writes down settled calls: sums to bill from, each key's latest calls, and a feed for the daemon.

local account = require("account")
local counter = require("counter")

local M = {}

local PREFIX = account.PREFIX
local RETENTION = 400 * 86400
local RECENT_CALLS, RECENT_RETENTION = 100, 32 * 86400
local FEED_LENGTH = 100000
-- Callers choose model names, so a key's day names models only up to so many counters. The name in a
-- failed call is the likeliest to be made up, and most of all if it has no price.
local MAX_COUNTERS, MAX_COUNTERS_IF_FAILED = 20000, 2000
local METRICS = { "input", "cached", "cache_write", "output", "estimated_input", "estimated_output", "cost" }
local TOTALS = { "input", "output", "cost" }

---Where a settlement has written, for the daemon's journal.
---@alias Touched { hour: number, date: string, rows: string[], totals: string[], counters: string[]? }

---@param amount number
---@return string
local function digits(amount)
  return string.format("%.0f", amount)
end

---@param ... string fields and their values
local function feed(...)
  redis.call("XADD", PREFIX .. "settlements", "MAXLEN", "~", FEED_LENGTH, "*", ...)
end

---Keeps the sums of all keys together, and each day's and month's ranking, so that nothing need read every key.
---@param call table
---@param usage table
---@param sign 1|-1
---@param touched Touched
local function add_to_totals(call, usage, sign, touched)
  local page = PREFIX .. "ledger:*:" .. math.floor(call.hour / 86400)
  local counters = redis.call("HLEN", page)
  usage.total_model = usage.total_model or not usage.failed and counters < MAX_COUNTERS and usage.model or ""
  local before, after = call.hour .. "|", "|" .. call.currency .. "||" .. usage.total_model
  table.insert(touched.totals, after)
  redis.call("HINCRBY", page, before .. "requests" .. after, sign)
  for _, metric in ipairs(TOTALS) do
    if usage[metric] ~= 0 then
      redis.call("HINCRBY", page, before .. metric .. after, digits(sign * usage[metric]))
    end
  end
  if counters == 0 then
    redis.call("EXPIRE", page, RETENTION + 86400)
  end
  -- Tokens count for a sliver, to rank the keys of models with no price.
  local worth = sign * (usage.cost + (usage.input + usage.output) / 1024)
  for _, period in ipairs({ call.date, call.date:sub(1, 7) }) do
    local ranking = PREFIX .. "ranking:" .. period
    if tonumber(redis.call("ZINCRBY", ranking, worth, call.key)) == worth then -- the key is new there
      redis.call("EXPIRE", ranking, RETENTION)
    end
  end
end

---@param call table
---@param usage table
---@param sign 1|-1
---@param touched Touched
local function add(call, usage, sign, touched)
  local day = math.floor(call.hour / 86400)
  local page = PREFIX .. "ledger:" .. call.key .. ":" .. day
  local counters = redis.call("HLEN", page)
  if not usage.model then
    local most = not usage.failed and MAX_COUNTERS or call.price and MAX_COUNTERS_IF_FAILED or 0
    usage.model = counters < most and call.model or ""
  end
  local before, after = call.hour .. "|", "|" .. call.currency .. "|" .. (call.group or "") .. "|" .. usage.model
  table.insert(touched.rows, after)
  local function count(metric, amount)
    if amount and amount ~= 0 then
      redis.call("HINCRBY", page, before .. metric .. after, digits(sign * amount))
    end
  end
  count("requests", 1)
  count("failed", usage.failed and 1)
  count("near_limit", call.near_limit and 1)
  count("unpriced", not (call.price or call.flat_cost) and usage.input + usage.output > 0 and 1)
  for _, metric in ipairs(METRICS) do
    count(metric, usage[metric])
  end
  if counters == 0 then
    local spenders = PREFIX .. "spenders:" .. day
    redis.call("SADD", spenders, call.key)
    redis.call("EXPIRE", spenders, RETENTION + 86400)
    redis.call("EXPIRE", page, RETENTION + 86400)
  end
  add_to_totals(call, usage, sign, touched)
end

---Records a call's usage, taking back what it was charged before.
---@param call table
---@param usage table
function M.record(call, usage)
  local touched = { hour = call.hour, date = call.date, rows = {}, totals = {}, counters = call.gauges[1] and {} }
  for i, gauge in ipairs(call.gauges) do
    touched.counters[i] = gauge.key
  end
  if call.charged then
    add(call, call.charged, -1, touched)
  end
  add(call, usage, 1, touched)

  local estimated_input = (usage.estimated_input or 0) > 0
  local entry = cjson.encode({
    id = call.id, time = call.began, key = call.key, route = call.route, model = call.model,
    status = usage.status, request_id = usage.request_id, input_estimate = call.input,
    input_tokens = usage.input, cached_input_tokens = usage.cached, output_tokens = usage.output,
    estimated = estimated_input or (usage.estimated_output or 0) > 0,
    cost = digits(usage.cost), currency = call.currency,
    text_estimate = usage.counted and not estimated_input and call.text_estimate or nil,
  })
  local recent = PREFIX .. "recent:" .. call.key
  if redis.call("LPUSH", recent, entry) > RECENT_CALLS then
    redis.call("RPOP", recent)
  end
  redis.call("EXPIRE", recent, RECENT_RETENTION)
  feed("call", entry, "touched", cjson.encode(touched))
end

---@param id string
---@return boolean
function M.has_calls(id)
  return redis.call("EXISTS", PREFIX .. "recent:" .. id) == 1
end

---Tells the daemon, once, when a day's or month's budget is 80% spent, and when it is used up. Calls are
---refused just short of the whole, so a refusal above 95% counts as used up.
---@param gauge Gauge
---@param slice Slice?
---@param now number
---@param refusing boolean
function M.notice_budget(gauge, slice, now, refusing)
  if not (slice and gauge.money and gauge.period) or slice[counter.SETTLED_MONEY] < 0.8 * gauge.money then
    return
  end
  local spent = slice[counter.SETTLED_MONEY]
  local percent = spent >= (refusing and 0.95 or 1) * gauge.money and 100 or 80
  local once = gauge.key .. ":noticed:" .. digits(gauge.money) .. ":" .. percent
  if redis.call("SET", once, 1, "NX", "PX", math.max(gauge.ends - now, 1)) then
    feed("budget", cjson.encode({
      owner = gauge.owner, model = gauge.model, period = gauge.period, percent = percent,
      spent = digits(spent), limit = digits(gauge.money), ends = gauge.ends,
    }))
  end
end

return M
