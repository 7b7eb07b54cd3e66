-- Reduces what a request says to numbers, so that no URL, agent or cookie leaves the node. For replays the daemon
-- has the same rules in daemon/replay/traits.go; spec/vectors/traits.json pins the two together.
-- The loops choose by masks: a branch would leave the compiled loop, at twice the cost of a byte.

local bit = require("bit")
local ffi = require("ffi")
local routes = require("tideweir.routes")

local arshift, band, bnot, bor, lshift, tobit = bit.arshift, bit.band, bit.bnot, bit.bor, bit.lshift, bit.tobit
local byte, find, max, min = string.byte, string.find, math.max, math.min

local SEED, RANGE, LONGEST = 5381, 2 ^ 32, 512
local SLASH, EQUALS, AMPERSAND = byte("/=&", 1, 3)

-- A part of a path is a word unless it is longer than this or has a digit, which weighs more than that by itself.
local HEAVIEST_WORD = 24
local WEIGHTS = ffi.new("uint8_t[256]", 1) --[[@as table<integer, integer>]]
for digit = byte("0"), byte("9") do
  WEIGHTS[digit] = HEAVIEST_WORD + 1
end

-- The parts of the path that is being hashed.
local PARTS = ffi.new("struct { int32_t hash, weight; }[?]", LONGEST + 2) --[[@as table<integer, table>]]

local M = {}

---@param hash integer
---@param value integer
---@return integer
local function mix(hash, value)
  return tobit(lshift(hash, 5) + hash + value)
end

---@param left integer
---@param right integer
---@return integer mask all ones if they are equal, and otherwise 0
local function if_equal(left, right)
  return arshift(tobit(bit.bxor(left, right) - 1), 31)
end

---@param text string
---@return number hash below 2^32
function M.text(text)
  local hash = SEED
  for i = 1, min(#text, LONGEST) do
    hash = mix(hash, byte(text, i))
  end
  return hash % RANGE
end

---@param shape integer
---@param depth integer
---@param last integer the last depth whose part counts
---@return integer
local function add_word(shape, depth, last)
  local part = PARTS[depth]
  local is_word, too_deep = arshift(tobit(part.weight - HEAVIEST_WORD - 1), 31), arshift(tobit(last - depth), 31)
  return (mix(mix(shape, SLASH), band(part.hash, is_word, bnot(too_deep))))
end

---The shape has the path's depth and its first three words, but not the last of several, which is mostly one thing
---among many.
---@param target string
---@param length integer of the path
---@param write boolean
---@return integer path
---@return integer shape
local function hash_path(target, length, write)
  local parts, path, depth, hash, weight = PARTS, SEED, 0, 0, 0
  for i = 2, byte(target, length) == SLASH and length - 1 or length do
    local code = byte(target, i)
    local slash = if_equal(code, SLASH)
    parts[depth].hash, parts[depth].weight = hash, weight
    path, depth = mix(path, code), tobit(depth - slash)
    hash, weight = band(mix(hash, code), bnot(slash)), band(weight + WEIGHTS[code], bnot(slash))
  end
  parts[depth].hash, parts[depth].weight = hash, weight
  local last = max(depth - 1, 0)
  local shape = mix(SEED + (write and 1 or 0), depth)
  return path, (add_word(add_word(add_word(shape, 0, last), 1, last), 2, last))
end

---@param target string
---@param first integer
---@param last integer
---@return integer query
---@return integer params the same whatever their order and values; a name with a digit counts as an empty one
local function hash_query(target, first, last)
  local query, params, name, digits, naming = SEED, 0, 0, 0, -1
  for i = first, last do
    local code = byte(target, i)
    local ends = if_equal(code, AMPERSAND)
    query = mix(query, code)
    params = tobit(params + band(ends, band(name, bnot(digits)) + 1))
    naming = band(naming, bnot(if_equal(code, EQUALS)))
    name = band(bor(band(mix(name, code), naming), band(name, bnot(naming))), bnot(ends))
    digits = band(bor(digits, band(naming, if_equal(WEIGHTS[code], HEAVIEST_WORD + 1))), bnot(ends))
    naming = bor(naming, ends)
  end
  return mix(query, AMPERSAND), band(params + band(name, bnot(digits)) + 1, 0xffff)
end

---@param target string the path and query, as they were sent
---@param write boolean
---@return integer path signed, as the shape and the query are
---@return integer shape
---@return integer query 0 if there is none
---@return integer params
---@return string? ending of the file's name
function M.target(target, write)
  local last, query, params = min(#target, LONGEST), 0, 0
  local length = min((find(target, "?", 1, true) or #target + 1) - 1, last)
  if length + 1 < last then
    query, params = hash_query(target, length + 2, last)
  end
  local path, shape = hash_path(target, length, write)
  return path, shape, query, params, (routes.ending(target, length))
end

return M
