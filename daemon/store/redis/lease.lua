-- The life of an admitted call: a lease that its edge renews, and one settlement.

local account = require("account")
local charge = require("tideweir.llm.charge")
local counter = require("counter")
local ledger = require("ledger")
local strangers = require("strangers")

local M = {}

local PREFIX = account.PREFIX
local CALLS, LEASES, SLOTS = PREFIX .. "calls", PREFIX .. "leases", PREFIX .. "slots"
local LENGTH = 10000
local LAPSED_MEMORY = 7 * 86400
local CANCELLED_MEMORY = 600

---An output allowance that no call reaches.
M.UNLIMITED = 1e12

---@param meter_name string
---@return number
function M.running(meter_name)
  return tonumber(redis.call("HGET", SLOTS, meter_name)) or 0
end

---Reports whether an id is running, or was settled before its reservation arrived.
---@param id string
---@return boolean
function M.is_taken(id)
  return redis.call("HEXISTS", CALLS, id) == 1 or redis.call("EXISTS", PREFIX .. "cancelled:" .. id) == 1
end

---@param call table
---@param now number
function M.open(call, now)
  for _, name in ipairs(call.slots) do
    redis.call("HINCRBY", SLOTS, name, 1)
  end
  redis.call("HSET", CALLS, call.id, cmsgpack.pack(call))
  redis.call("ZADD", LEASES, now + LENGTH, call.id)
end

---Ends a running call's lease and returns the call.
---@param id string
---@return table?
local function close(id)
  redis.call("ZREM", LEASES, id)
  local packed = redis.call("HGET", CALLS, id)
  if not packed then
    return nil
  end
  redis.call("HDEL", CALLS, id)
  local call = cmsgpack.unpack(packed)
  for _, name in ipairs(call.slots) do
    if redis.call("HINCRBY", SLOTS, name, -1) <= 0 then
      redis.call("HDEL", SLOTS, name)
    end
  end
  return call
end

---Changes what a call holds in the window in which it was reserved. If that part of a sliding window has
---passed, a final excess is charged to the present, so that a slow call cannot outrun its debt.
---@param gauge Gauge
---@param tokens number
---@param money number
---@param final boolean
---@param now number
local function hold(gauge, tokens, money, final, now)
  local more_tokens, more_money = tokens - gauge.held_tokens, money - gauge.held_money
  if more_tokens == 0 and more_money == 0 and not final then
    return
  end
  local slices = counter.load(gauge.key, now)
  local slice = counter.find(slices, gauge.slice)
  local settled_tokens, settled_money = gauge.settled and more_tokens or tokens, gauge.settled and more_money or money
  if slice then
    slice[counter.TOKENS] = slice[counter.TOKENS] + more_tokens
    slice[counter.MONEY] = slice[counter.MONEY] + more_money
  elseif final and gauge.length and (more_tokens > 0 or more_money > 0) then
    settled_tokens, settled_money = math.max(more_tokens, 0), math.max(more_money, 0)
    slice = counter.add(gauge, slices, now, 0, settled_tokens, settled_money)
  else
    return
  end
  if final then
    slice[counter.SETTLED_TOKENS] = slice[counter.SETTLED_TOKENS] + settled_tokens
    slice[counter.SETTLED_MONEY] = slice[counter.SETTLED_MONEY] + settled_money
    gauge.settled = true
    ledger.notice_budget(gauge, slice, now, false)
  end
  gauge.held_tokens, gauge.held_money = tokens, money
  counter.save(gauge.key, slices, now)
end

---Charges a call its usage, in place of its reservation or of an earlier charge.
---@param call table
---@param usage table
---@param now number
local function apply(call, usage, now)
  usage.cost = charge.money(call, usage)
  for _, gauge in ipairs(call.gauges) do
    hold(gauge, charge.tokens(gauge.weight, usage), usage.cost, true, now)
  end
  ledger.record(call, usage)
  call.charged = usage
end

---Gives back all that a call took, its request too, as if it had never been made.
---@param call table
---@param now number
local function cancel(call, now)
  for _, gauge in ipairs(call.gauges) do
    local slices, requests = counter.load(gauge.key, now)
    local slice = counter.find(slices, gauge.slice)
    if slice and requests == 1 and counter.sum(slices, counter.SETTLED_TOKENS) == 0 then
      redis.call("DEL", gauge.key)
    elseif slice then
      slice[counter.REQUESTS] = slice[counter.REQUESTS] - 1
      slice[counter.TOKENS] = slice[counter.TOKENS] - gauge.held_tokens
      slice[counter.MONEY] = slice[counter.MONEY] - gauge.held_money
      counter.save(gauge.key, slices, now)
    end
  end
  if call.stranger and M.running(call.key) == 0 and not ledger.has_calls(call.key) then
    strangers.forget(call.key)
  end
end

---@param id string
---@return table?
local function take_lapsed(id)
  local packed = redis.call("GET", PREFIX .. "lapsed:" .. id)
  if not packed then
    return nil
  end
  redis.call("DEL", PREFIX .. "lapsed:" .. id)
  return cmsgpack.unpack(packed)
end

---A settlement is `unsure` if Redis never answered its reservation, and names no `key` if its call did not run.
---@param usage table
---@param now number
---@param rebuild (fun(): table)? gives the call if Redis does not know it; without it, that is taken for a repeat
function M.settle(usage, now, rebuild)
  local call, never_ran = close(usage.id) or take_lapsed(usage.id), usage.unsure and not usage.key
  if not call then
    if usage.unsure then -- the reservation may still be on its way
      redis.call("SET", PREFIX .. "cancelled:" .. usage.id, 1, "EX", CANCELLED_MEMORY)
    end
    if never_ran or not rebuild then
      return
    end
    call = rebuild()
  end
  -- A made-up key that the upstream turned away must leave nothing behind, nor use up the shared account.
  local junk = call.stranger and usage.failed and (call.key ~= call.stranger or not ledger.has_calls(call.key))
  if (junk or never_ran) and not call.charged then
    return cancel(call, now)
  end
  apply(call, usage, now)
  if call.stranger and usage.counted then
    strangers.prove(call.stranger, now)
  end
end

---Extends a lease, and the reservation if the output has outgrown it.
---@param id string
---@param output number tokens that the call has produced
---@param now number
---@return number allowance the most output that there is now room for; -1 if the lease has lapsed
function M.renew(id, output, now)
  local packed = redis.call("HGET", CALLS, id)
  if not packed then
    return -1
  end
  local call = cmsgpack.unpack(packed)
  call.output, call.produced = math.max(call.output, output), output
  local held = charge.reservation(call, call.output)
  local allowance = M.UNLIMITED
  for _, gauge in ipairs(call.gauges) do
    hold(gauge, charge.tokens(gauge.weight, held), charge.money(call, held), false, now)
    if gauge.tokens or gauge.money then
      local _, _, tokens, money = counter.load(gauge.key, now)
      local covered = math.floor((gauge.held_tokens - call.input) / gauge.weight)
      allowance = math.min(allowance, covered + math.max(0, charge.output_room(call, gauge, tokens, money)))
    end
  end
  redis.call("HSET", CALLS, id, cmsgpack.pack(call))
  redis.call("ZADD", LEASES, now + LENGTH, id)
  return allowance
end

---Charges calls whose lease has run out what is known of them. A late settlement corrects that.
---@param now number
---@param most integer
---@return integer reaped
function M.reap(now, most)
  local ids = redis.call("ZRANGEBYSCORE", LEASES, "-inf", now, "LIMIT", 0, most)
  for _, id in ipairs(ids) do
    local call = close(id)
    if call then
      local output = call.produced or 0
      apply(call, { input = call.input, output = output, estimated_input = call.input, estimated_output = output }, now)
      redis.call("SET", PREFIX .. "lapsed:" .. id, cmsgpack.pack(call), "EX", LAPSED_MEMORY)
    end
  end
  return #ids
end

return M
