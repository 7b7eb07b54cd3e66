-- Reduces what a request says to numbers, so that no URL, agent or cookie leaves the node. For replays the daemon
-- has the same rules in daemon/replay/traits.go; spec/vectors/traits.json pins the two together.

local bit = require("bit")

local byte, find, lower, lshift, min, sub, tobit =
  string.byte, string.find, string.lower, bit.lshift, math.min, string.sub, bit.tobit

local SEED, RANGE, LONGEST = 5381, 2 ^ 32, 512
local SLASH, EQUALS, AMPERSAND = byte("/=&", 1, 3)
-- A part of a path or the name of a parameter is a word unless it is longer than this, or has a digit.
local LONGEST_WORD, DEEPEST_WORD = 24, 3
local IS_DIGIT = {}
for code = 0, 255 do
  IS_DIGIT[code] = code >= byte("0") and code <= byte("9") and 1 or 0
end

local M = {}

---@param hash integer
---@param value integer
---@return integer
local function mix(hash, value)
  return tobit(lshift(hash, 5) + hash + value)
end

---@param text string
---@param hash integer? to go on from
---@return number hash below 2^32
function M.text(text, hash)
  hash = tobit(hash or SEED)
  for i = 1, min(#text, LONGEST) do
    hash = mix(hash, byte(text, i))
  end
  return hash % RANGE
end

---The shape keeps the words of a path, but for the last of several, which is mostly one thing among many.
---@param target string
---@param last integer
---@param write boolean
---@return number path
---@return number shape
local function hash_path(target, last, write)
  local path, shape, depth, word, length, digits = SEED, write and 1 or 0, 0, SEED, 0, 0
  if last > 1 and byte(target, last) == SLASH then
    last = last - 1
  end
  for i = 2, last do
    local code = byte(target, i)
    path = mix(path, code)
    if code == SLASH then
      depth = depth + 1
      shape = mix(mix(shape, SLASH), digits == 0 and length <= LONGEST_WORD and depth <= DEEPEST_WORD and word or 0)
      word, length, digits = SEED, 0, 0
    else
      word, length, digits = mix(word, code), length + 1, digits + IS_DIGIT[code]
    end
  end
  shape = mix(mix(shape, SLASH), digits == 0 and length <= LONGEST_WORD and depth == 0 and word or 0)
  return path % RANGE, shape % RANGE
end

---@param target string
---@param first integer
---@param last integer
---@return number query
---@return number params the same whatever their order and values
local function hash_query(target, first, last)
  local query, params, name, digits, naming = SEED, 0, SEED, 0, true
  for i = first, last + 1 do
    local code = i <= last and byte(target, i) or AMPERSAND
    query = mix(query, code)
    if code == AMPERSAND then
      params, name, digits, naming = tobit(params + (digits == 0 and name or 1)), SEED, 0, true
    elseif code == EQUALS then
      naming = false
    elseif naming then
      name, digits = mix(name, code), digits + IS_DIGIT[code]
    end
  end
  return query % RANGE, params % 65536
end

---@param target string the path and query, as they were sent
---@param write boolean
---@return number path
---@return number shape
---@return number query 0 if there is none
---@return number params
---@return string? ending of the file's name
function M.target(target, write)
  local last, query, params = min(#target, LONGEST), 0, 0
  local path_end = min((find(target, "?", 1, true) or #target + 1) - 1, last)
  if path_end + 1 < last then
    query, params = hash_query(target, path_end + 2, last)
  end
  local path, shape = hash_path(target, path_end, write)
  local tail = sub(target, math.max(path_end - 5, 1), path_end)
  local dot = find(tail, ".", 1, true)
  if dot then
    dot = find(tail, ".", dot + 1, true) or dot
  end
  return path, shape, query, params, dot and lower(sub(tail, dot + 1))
end

return M
