-- Admits a call, taking its request, tokens, money and slot together, or refuses it and takes nothing.
-- Redis does not roll a script back, so every check comes before the first write.

local account = require("account")
local charge = require("tideweir.llm.charge")
local counter = require("counter")
local curb = require("curb")
local lease = require("lease")
local ledger = require("ledger")
local outage = require("outage")
local strangers = require("strangers")

local NEAR_LIMIT = 0.8
local BUSY_WAIT = 2000

---A gauge with what its counter holds.
---@alias Reading { gauge: Gauge, slices: Slice[], requests: number, tokens: number, money: number }

---@param patterns string[]
---@param model string
---@return boolean
local function any_matches(patterns, model)
  for _, pattern in ipairs(patterns) do
    if model:find(pattern) then
      return true
    end
  end
  return false
end

---Reads every counter that the call must fit, and lists the slots that it takes.
---@param call table
---@param request table
---@param quota table
---@param now number
---@return Reading[] readings
---@return table? refusal
local function read_meters(call, request, quota, now)
  local readings, refusal, model = {}, nil, call.model:lower()
  for _, meter in ipairs(quota.meters) do
    if meter.allowed and request.uses_model and not any_matches(meter.allowed, model) then
      return readings, { refused = "model_not_allowed" }
    end
    if account.covers(meter, model) then
      local owner, name = account.meter_name(call.key, quota, meter)
      call.slots[#call.slots + 1] = name
      if meter.concurrency and lease.running(name) >= meter.concurrency then
        refusal = { refused = "concurrency", owner = owner, model = meter.model, limit = meter.concurrency }
        refusal.wait, refusal.busy = 1000, true
      end
      for _, window in ipairs(meter.windows) do
        local gauge = account.gauge(call.key, quota, meter, window, request.day, now)
        if gauge.money and call.unpriced then
          return readings, { refused = "no_price" }
        end
        local slices, requests, tokens, money = counter.load(gauge.key, now)
        table.insert(readings, { gauge = gauge, slices = slices, requests = requests, tokens = tokens, money = money })
      end
    end
  end
  return readings, refusal
end

---Returns the refusal that lasts longer: the one given, or the one for this measure if it does not fit.
---@param refusal table?
---@param reading Reading
---@param measure "requests"|"tokens"|"money"
---@param needed number
---@param now number
---@return table?
local function check(refusal, reading, measure, needed, now)
  local gauge = reading.gauge
  local limit, used = gauge[measure], reading[measure]
  if not limit or needed == 0 or used + needed <= limit then
    return refusal
  end
  local reduced = measure == "tokens" and gauge.reduced_until or nil
  local never = needed > limit and not reduced
  local wait = counter.wait(reading.slices, counter[measure:upper()], used + needed - limit, now)
  if reduced then
    wait = needed > limit and reduced - now or math.min(wait, reduced - now)
  end
  -- Calls in flight usually give back most of what they hold, long before the window ends.
  local busy = measure ~= "requests"
    and counter.sum(reading.slices, counter["SETTLED_" .. measure:upper()]) + needed <= limit
  if busy then
    wait = math.min(wait, BUSY_WAIT)
  end
  if refusal and (refusal.never or (not never and refusal.wait >= wait)) then
    return refusal
  end
  return {
    refused = measure, owner = gauge.owner, model = gauge.model, window = gauge.name,
    limit = limit, used = used, needed = needed, wait = wait, never = never, busy = busy, reduced = reduced ~= nil,
  }
end

---Describes the window with the least left of a measure, for the reply's rate-limit headers.
---@param readings Reading[]
---@param measure "requests"|"tokens"
---@param now number
---@return number[]? # the limit, what remains, and the milliseconds until all of it is back
local function tightest(readings, measure, now)
  local best
  for _, reading in ipairs(readings) do
    local limit = reading.gauge[measure]
    if limit and (not best or limit - reading[measure] < best[2]) then
      local reset = counter.wait(reading.slices, counter.REQUESTS, math.huge, now)
      best = { limit, math.max(0, limit - reading[measure]), reset }
    end
  end
  return best
end

---@param call table
---@param readings Reading[]
---@param now number
local function take(call, readings, now)
  local held = charge.reservation(call, call.output)
  local money = charge.money(call, held)
  for i, reading in ipairs(readings) do
    local gauge = reading.gauge
    local tokens = charge.tokens(gauge.weight, held)
    -- Judged before the reservation, which is usually far more than the call will use.
    call.near_limit = call.near_limit or reading.requests >= NEAR_LIMIT * (gauge.requests or math.huge)
      or reading.tokens >= NEAR_LIMIT * (gauge.tokens or math.huge)
      or reading.money >= NEAR_LIMIT * (gauge.money or math.huge)
    gauge.slice = counter.id(counter.add(gauge, reading.slices, now, 1, tokens, money))
    gauge.held_tokens, gauge.held_money = tokens, money
    counter.save(gauge.key, reading.slices, now)
    reading.requests, reading.tokens = reading.requests + 1, reading.tokens + tokens
    reading.money = reading.money + money
    call.gauges[i] = gauge
  end
  lease.open(call, now)
end

---Sets the output to reserve, and returns the most that there is room for.
---@param call table
---@param request table
---@param readings Reading[]
---@return number
local function size_output(call, request, readings)
  local room, input_cost = lease.UNLIMITED, charge.money(call, charge.reservation(call, 0))
  for _, reading in ipairs(readings) do
    local tokens, money = reading.tokens + call.input, reading.money + input_cost
    room = math.min(room, charge.output_room(call, reading.gauge, tokens, money))
  end
  call.output = request.capped and request.output or math.min(request.output, math.max(room, 1))
  return room
end

---@param id string
---@param quota table
---@param request table
---@param now number
---@return table reply
---@return string? terms for an outage
local function admit(id, quota, request, now)
  local call = account.new_call(id, quota, request, now)
  local learned = redis.call("GET", account.PREFIX .. "correction:" .. id .. ":" .. call.model:lower())
  local correction = tonumber(learned) or 1
  call.input = charge.input(request, correction)

  local readings, refusal = read_meters(call, request, quota, now)
  if refusal and not refusal.wait then
    return refusal
  end
  local room = size_output(call, request, readings)
  local held = charge.reservation(call, call.output)
  -- A call of unknown size holds nothing, but cannot start once the quota is gone.
  local least = request.kind == "other" and 1 or 0
  local money = math.max(charge.money(call, held), least)
  for _, reading in ipairs(readings) do
    refusal = check(refusal, reading, "requests", 1, now)
    refusal = check(refusal, reading, "tokens", math.max(charge.tokens(reading.gauge.weight, held), least), now)
    refusal = check(refusal, reading, "money", money, now)
  end

  local reply, buckets = refusal, {}
  if not reply then
    reply, buckets = curb.check({
      key = id, group = quota.group, model = call.model, type = request.type, input = call.input,
    }, now)
  end
  if refusal then
    for _, reading in ipairs(readings) do
      if reading.money + money > (reading.gauge.money or math.huge) and not refusal.never then
        ledger.notice_budget(reading.gauge, reading.slices[1], now, true)
      end
    end
  elseif not reply then
    take(call, readings, now)
    curb.take(buckets, now)
    if call.stranger then
      strangers.remember(id, now)
    end
    reply = {
      input = call.input, output = call.output, reserved = charge.tokens(quota.meters[1].weight, held),
      allowance = math.max(room, call.output), stranger = call.stranger and true,
    }
  end
  reply.requests, reply.tokens = tightest(readings, "requests", now), tightest(readings, "tokens", now)
  if buckets[1] or reply.refused == "curbed" then
    quota.expires = now -- an outage must not lift a curb
  end
  local terms
  terms, reply.by_model = outage.terms(call, quota, readings, correction)
  return reply, terms
end

---@param request table
---@param now number
---@return table reply
---@return string? terms for an outage
return function(request, now)
  local id, quota, fault = account.identify(request, now)
  if not (id and quota) then
    return { refused = fault, key = id }
  end
  local reply, terms = {}, nil
  if request.malformed then
    local refusal, buckets = curb.check({ key = id, model = "", type = "", input = 0, malformed = true }, now)
    curb.take(buckets, now)
    reply = refusal or { counted = buckets[1] ~= nil }
  elseif request.kind ~= "probe" and lease.is_taken(request.id) then
    reply = { refused = "stale" }
  elseif request.kind ~= "probe" then
    reply, terms = admit(id, quota, request, now)
  end
  reply.key, reply.plan, reply.group, reply.scope = id, quota.plan, quota.group, quota.scope
  return reply, terms
end
