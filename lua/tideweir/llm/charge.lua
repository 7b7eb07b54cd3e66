-- Turns token counts into what they take from a quota. The call script runs this too, inside Redis.

local M = {}

---Input includes its cached and cache_write parts.
---@alias Usage { input: number, output: number, cached: number?, cache_write: number?, failed: boolean? }

---@param cost number? in the currency's units
---@return number? billionths
function M.flat(cost)
  return cost and math.floor(cost * 1e6 + 0.5) * 1000
end

---@param request { text: number, other_input: number }
---@param correction number
---@return number tokens
function M.input(request, correction)
  return math.ceil(request.text * correction) + request.other_input
end

---@param weight number
---@param usage Usage
---@return number
function M.tokens(weight, usage)
  -- The margin keeps 10 × 1.1, which is a hair over 11, from being rounded up to 12.
  return usage.input + math.ceil(usage.output * weight - 1e-6)
end

---Prices are whole trillionths a token, so the sum is exact; it is rounded once, to billionths.
---@param call table
---@param usage Usage
---@return number
function M.money(call, usage)
  local price, flat = call.price, not usage.failed and call.flat_cost or 0
  if not price then
    return flat
  end
  local cached, written = usage.cached or 0, usage.cache_write or 0
  local trillionths = (usage.input - cached - written) * price.input + cached * price.cached_input
    + written * price.cache_write + usage.output * price.output
  return flat + math.floor((trillionths + 500) / 1000)
end

---Returns what to hold for a call: its input at the dearest price that it could turn out to have.
---@param call table
---@param output number
---@return Usage
function M.reservation(call, output)
  local dearer = call.price and call.price.cache_write > call.price.input
  return { input = call.input, output = output, cache_write = dearer and call.input or 0 }
end

---Returns how many more output tokens fit in what is left of a window.
---@param call table
---@param gauge { tokens: number?, money: number?, weight: number }
---@param tokens number used so far
---@param money number used so far
---@return number
function M.output_room(call, gauge, tokens, money)
  local room = gauge.tokens and (gauge.tokens - tokens) / gauge.weight or math.huge
  if gauge.money and call.price and call.price.output > 0 then
    room = math.min(room, (gauge.money - money) * 1000 / call.price.output)
  end
  return math.floor(room)
end

return M
