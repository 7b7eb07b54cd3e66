-- What has been used in one window. A day or month is one slice. A sliding window is up to 21, and each
-- counts until a whole window after its latest call: no stretch of that length ever holds more than the
-- limit, and room comes back at most a twentieth of the window late.

local M = {}

local SLICES = 20
local ID, ENDS, REQUESTS, TOKENS, MONEY, SETTLED_TOKENS, SETTLED_MONEY = 1, 2, 3, 4, 5, 6, 7

M.REQUESTS, M.TOKENS, M.MONEY = REQUESTS, TOKENS, MONEY
M.SETTLED_TOKENS, M.SETTLED_MONEY = SETTLED_TOKENS, SETTLED_MONEY

---TOKENS and MONEY are what is settled plus what is reserved.
---@alias Slice number[]

---@param key string
---@param now number
---@return Slice[] slices oldest first
---@return number requests
---@return number tokens
---@return number money
function M.load(key, now)
  local packed = redis.call("GET", key)
  local slices, requests, tokens, money = {}, 0, 0, 0
  for _, slice in ipairs(packed and cmsgpack.unpack(packed) or {}) do
    if slice[ENDS] > now then
      slices[#slices + 1] = slice
      requests, tokens, money = requests + slice[REQUESTS], tokens + slice[TOKENS], money + slice[MONEY]
    end
  end
  return slices, requests, tokens, money
end

---@param key string
---@param slices Slice[]
---@param now number
function M.save(key, slices, now)
  redis.call("SET", key, cmsgpack.pack(slices), "PX", slices[#slices][ENDS] - now)
end

---Adds to the newest slice, starting one if its time has come.
---@param gauge Gauge
---@param slices Slice[]
---@param now number
---@param requests number
---@param tokens number
---@param money number
---@return Slice
function M.add(gauge, slices, now, requests, tokens, money)
  local id = gauge.length and math.floor(now * SLICES / gauge.length) or 0
  local slice = slices[#slices]
  if not slice or slice[ID] < id then
    slice = { id, 0, 0, 0, 0, 0, 0 }
    slices[#slices + 1] = slice
  end
  slice[ENDS] = math.max(slice[ENDS], gauge.ends or now + gauge.length, now + 1)
  slice[REQUESTS] = slice[REQUESTS] + requests
  slice[TOKENS] = slice[TOKENS] + tokens
  slice[MONEY] = slice[MONEY] + money
  return slice
end

---@param slice Slice
---@return number
function M.id(slice)
  return slice[ID]
end

---@param slices Slice[]
---@param id number?
---@return Slice?
function M.find(slices, id)
  for _, slice in ipairs(slices) do
    if slice[ID] == id then
      return slice
    end
  end
end

---@param slices Slice[]
---@param measure integer
---@return number
function M.sum(slices, measure)
  local sum = 0
  for _, slice in ipairs(slices) do
    sum = sum + slice[measure]
  end
  return sum
end

---Returns the milliseconds until an amount of one measure has left the window.
---@param slices Slice[]
---@param measure integer
---@param amount number
---@param now number
---@return number
function M.wait(slices, measure, amount, now)
  for i, slice in ipairs(slices) do
    amount = amount - slice[measure]
    if amount <= 0 or i == #slices then
      return slice[ENDS] - now
    end
  end
  return 0
end

return M
