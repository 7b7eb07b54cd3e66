-- Counts down a node's share of what a key had left, while Redis is away. The counters are in a store that all
-- workers share, under the names of Redis's own, so the keys of a group draw on one share.

local charge = require("tideweir.llm.charge")

-- A sliding window is counted in this many slices, and one more.
local SLICES = 4
local UNLIMITED = 1e12

---As daemon/store/redis/outage.lua writes them; times are in milliseconds. Each limit is its counter's name,
---its measure, the limit, what is left of it, an output token's weight, and its window's length if that slides.
---@alias OutageTerms { at: number, ends: number?, correction: number, weight: number, limits: any[][] }

---One counter that a call draws on. `room` is the node's share, less what the earlier slices hold.
---@alias Draw { key: string, measure: string, weight: number, room: number, spent: number, ttl: number, held: number }

---@class Hold
---@field draws Draw[]
---@field input number
---@field output number
---@field price table?
---@field flat_cost number?

local M = {}

---Reads every counter, which also keeps a full store from dropping it before the terms that refer to it.
---@param store Counters
---@param terms OutageTerms
---@param nodes number
---@param prefix string sets the counters apart from an earlier outage's
---@param now number milliseconds
---@return Draw[]
function M.draws(store, terms, nodes, prefix, now)
  local draws = {}
  for i, entry in ipairs(terms.limits) do
    local name, measure, limit, left, weight, length = unpack(entry, 1, 6)
    local stem, slice = prefix .. name .. " " .. measure, length and math.floor(now * SLICES / length) or 0
    local share = ((length and now >= terms.at + length) and limit or left) / nodes
    -- Or a limit of one would admit nothing on two nodes.
    local room = (measure == "requests" or measure == "slots") and math.ceil(share) or math.floor(share)
    for earlier = slice - (length and SLICES or 0), slice - 1 do
      room = room - (store:get(("%s %.0f"):format(stem, earlier)) or 0)
    end
    local key = ("%s %.0f"):format(stem, slice)
    draws[i] = {
      key = key, measure = measure, weight = weight or 1, room = room, spent = store:get(key) or 0, held = 0,
      ttl = length and 2 * length / 1000 or 0,
    }
  end
  return draws
end

---@param store Counters
---@param draw Draw
---@param amount number to hold from now on
---@return boolean fits
local function hold(store, draw, amount)
  draw.spent, draw.held = store:incr(draw.key, amount - draw.held, 0, draw.ttl) or math.huge, amount
  return draw.spent <= draw.room
end

---@param call Hold
---@param draw Draw
---@param usage Usage
---@return number
local function amount_of(call, draw, usage)
  return draw.measure == "tokens" and charge.tokens(draw.weight, usage)
    or draw.measure == "money" and charge.money(call, usage) or 1
end

---Returns the most output that there is room for, with what the call holds already.
---@param call Hold
---@return number
local function output_room(call)
  local room, input_only = UNLIMITED, charge.reservation(call, 0)
  for _, draw in ipairs(call.draws) do
    local used = draw.spent - draw.held + amount_of(call, draw, input_only)
    room = math.min(room, charge.output_room(call, { [draw.measure] = draw.room, weight = draw.weight }, used, used))
  end
  return room
end

---Takes a call's request, tokens, money and slot together, or takes nothing.
---@param store Counters
---@param terms OutageTerms
---@param draws Draw[]
---@param ask Ask
---@return Hold? hold
---@return table? grant as the call script would give it
function M.admit(store, terms, draws, ask)
  local call = {
    draws = draws, input = charge.input(ask, terms.correction), output = ask.output,
    price = ask.price, flat_cost = charge.flat(ask.flat_cost),
  }
  local room = output_room(call)
  call.output = ask.capped and ask.output or math.min(ask.output, math.max(room, 1))
  local reservation = charge.reservation(call, call.output)
  for i, draw in ipairs(draws) do
    -- A call of unknown size holds nothing, but cannot start once the share is gone.
    local fits = hold(store, draw, amount_of(call, draw, reservation)) and draw.spent - draw.held < draw.room
    if not fits or (ask.unpriced and draw.measure == "money") then
      for taken = 1, i do
        hold(store, draws[taken], 0)
      end
      return nil
    end
  end
  return call, {
    input = call.input, output = call.output, reserved = charge.tokens(terms.weight, reservation),
    allowance = math.max(room, call.output),
  }
end

---Takes the slots of a call that Redis admitted, and that is still running.
---@param store Counters
---@param draws Draw[]
---@return Hold
function M.occupy(store, draws)
  local slots = {}
  for _, draw in ipairs(draws) do
    if draw.measure == "slots" then
      hold(store, draw, 1)
      slots[#slots + 1] = draw
    end
  end
  return { draws = slots, input = 0, output = 0 }
end

---Holds more if the output has outgrown the reservation.
---@param store Counters
---@param call Hold
---@param output number
---@return number # the most output that there is now room for
function M.renew(store, call, output)
  call.output = math.max(call.output, output)
  for _, draw in ipairs(call.draws) do
    hold(store, draw, amount_of(call, draw, charge.reservation(call, call.output)))
  end
  return math.max(output_room(call), call.output)
end

---@param store Counters
---@param call Hold
---@param usage Usage
function M.settle(store, call, usage)
  for _, draw in ipairs(call.draws) do
    hold(store, draw, draw.measure == "slots" and 0 or amount_of(call, draw, usage))
  end
end

return M
