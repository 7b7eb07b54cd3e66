-- Adds up the tokens in a stretch of text without a vocabulary: each byte has a fitted weight, picked by the bytes
-- before it. See docs/token-estimate.md.

local array = require("tideweir.bytes").array
local weights = require("tideweir.llm.text_weights")

local byte, find, floor, max, sub = string.byte, string.find, math.floor, math.max, string.sub

local NEWLINE, BACKSLASH, LETTER_U = byte("\n\\u", 1, 3)
local NO_BYTE = 256
-- The three bytes before a place may be spelled by two \u escapes.
local ESCAPED_CONTEXT = 12

---@param lines string of weights
---@return fun(index: integer): integer
---@return integer count
local function units(lines)
  local digits = lines:gsub("\n", "")
  return function(i) return byte(digits, i % #digits + 1) - weights.zero_digit end, #digits
end

local pair, pair_count = units(weights.pairs)
local PAIRS = array("uint8_t", pair_count, pair)
local ROW = array("int32_t", 256, function(code) return weights.row_of[code + 1] * weights.columns end)
local COLUMN = array("uint8_t", 256, function(code) return weights.column_of[code + 1] end)

-- The buckets go round more than twice, so that the sum of a hash's three terms needs no division.
local triple, buckets = units(weights.triples)
local TRIPLES = array("uint8_t", 2 * buckets + 256, triple)
local FIRST = array("int32_t", 256, function(code) return code * weights.hash_factor ^ 2 % buckets end)
local SECOND = array("int32_t", 256, function(code) return code * weights.hash_factor % buckets end)

-- Under the lead byte of a two- or three-byte character, its extra cost when it repeats: tokens hold words, and seldom
-- runs of one letter.
local extra = units(weights.repeats)
local REPEATS = array("uint8_t", 256, function(code)
  return code >= 0xC0 and code < 0xF0 and extra(code - 0xC0) or 0
end)
-- 0 under such a lead byte, and otherwise too much to be the difference of two bytes.
local UNLESS_TWO = array("int32_t", 256, function(code) return code >= 0xC0 and code < 0xE0 and 0 or 256 end)
local UNLESS_THREE = array("int32_t", 256, function(code) return code >= 0xE0 and code < 0xF0 and 0 or 256 end)

local UNESCAPED = array("uint8_t", 256, function(code)
  return ({ b = 8, t = 9, n = 10, f = 12, r = 13 })[string.char(code)] or code
end)
local HEX = array("uint8_t", 256, function(code) return tonumber(string.char(code), 16) or 0 end)

---@param a integer
---@param b integer
---@param c integer
---@param d integer
---@return integer units of the last of four bytes
local function weight(a, b, c, d)
  local sum = PAIRS[ROW[c] + COLUMN[d]] + TRIPLES[FIRST[b] + SECOND[c] + d]
  -- Each test is seldom true in any script, so the loop around this stays on its one compiled path.
  if d + UNLESS_TWO[c] == b then
    return sum + REPEATS[c]
  elseif d + UNLESS_THREE[b] == a then
    return sum + REPEATS[b]
  end
  return sum
end

---@param text string
---@param first integer
---@param last integer
---@param stop integer a byte before which to stop
---@param a integer
---@param b integer
---@param c integer
---@return integer units
---@return integer next
---@return integer, integer, integer # the last three bytes
local function weigh_run(text, first, last, stop, a, b, c)
  local sum = 0
  for i = first, last do
    local d = byte(text, i)
    if d == stop then
      return sum, i, a, b, c
    end
    sum, a, b, c = sum + weight(a, b, c, d), b, c, d
  end
  return sum, last + 1, a, b, c
end

---Weighs the UTF-8 of a \u escape. Half of a surrogate pair stands for two bytes, and is most likely an emoji's.
---@param code integer
---@param a integer
---@param b integer
---@param c integer
---@return integer units
---@return integer, integer, integer # the last three bytes
local function weigh_code(code, a, b, c)
  if code < 0x80 then
    return weight(a, b, c, code), b, c, code
  end
  local x, y, z = 0xE0 + floor(code / 4096), 0x80 + floor(code / 64) % 64, 0x80 + code % 64
  if code < 0x800 then
    y = y + 0x40
  elseif code >= 0xD800 and code < 0xDC00 then
    local plane = code - 0xD800 + 64
    y, z = 0xF0 + floor(plane / 256), 0x80 + floor(plane / 4) % 64
  elseif code >= 0xDC00 and code < 0xE000 then
    y = 0x90 + floor(code / 64) % 16
  else
    return weight(a, b, c, x) + weight(b, c, x, y) + weight(c, x, y, z), x, y, z
  end
  return weight(a, b, c, y) + weight(b, c, y, z), c, y, z
end

---Counts the characters that start from `at` to `last`.
---@param text string
---@param at integer
---@param last integer
---@param a integer
---@param b integer
---@param c integer
---@return integer units
---@return integer next
---@return integer, integer, integer # the last three bytes
local function weigh_escaped(text, at, last, a, b, c)
  local sum = 0
  while at <= last do
    local added
    if byte(text, at) ~= BACKSLASH then
      added, at, a, b, c = weigh_run(text, at, last, BACKSLASH, a, b, c)
    elseif byte(text, at + 1) == LETTER_U and at + 5 <= #text then
      local w, x, y, z = byte(text, at + 2, at + 5)
      added, a, b, c = weigh_code(HEX[w] * 4096 + HEX[x] * 256 + HEX[y] * 16 + HEX[z], a, b, c)
      at = at + 6
    else
      local d = UNESCAPED[byte(text, at + 1) or BACKSLASH]
      added, at, a, b, c = weight(a, b, c, d), at + 2, b, c, d
    end
    sum = sum + added
  end
  return sum, at, a, b, c
end

---@param text string any bytes
---@param first integer
---@param last integer
---@param escaped boolean? the text is as it stands inside a JSON string
---@return number tokens
return function(text, first, last, escaped)
  local from, a, b, c = max(first - ESCAPED_CONTEXT, 1), NEWLINE, NEWLINE, NEWLINE
  if escaped and find(sub(text, from, first - 1), "\\", 1, true) then
    local _
    _, first, a, b, c = weigh_escaped(text, from, first - 1, a, b, c)
  elseif first > 3 then
    a, b, c = byte(text, first - 3, first - 1)
  end
  local sum = escaped and weigh_escaped(text, first, last, a, b, c) or weigh_run(text, first, last, NO_BYTE, a, b, c)
  return sum / weights.units_per_token
end
