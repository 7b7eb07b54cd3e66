-- Estimates the o200k tokens in a text without a vocabulary: each byte adds a fitted weight, picked by the bytes
-- before it. See docs/token-estimate.md.
local weights = require("tideweir.llm.text_weights")

local byte, floor, max = string.byte, math.floor, math.max

local DEFAULT_BUDGET = 2048
local WINDOW_BYTES = 32
local FEWEST_WINDOWS = 4
local NEWLINE = 10

---@param digits string
---@return number[] tokens
local function decode(digits)
  local tokens = {}
  for i = 1, #digits do
    local digit = byte(digits, i)
    if digit >= weights.zero_digit then
      tokens[#tokens + 1] = (digit - weights.zero_digit) / weights.units_per_token
    end
  end
  return tokens
end

local PAIRS, TRIPLES = decode(weights.pairs), decode(weights.triples)
local BUCKETS, HASH_FACTOR = #TRIPLES, weights.hash_factor

-- Indexed by byte + 1. ROW + COLUMN is an index into PAIRS. The REPEAT tables hold, under the lead byte of a two- or
-- three-byte character, its extra cost when it repeats: tokens hold words, and seldom runs of one letter.
local ROW, COLUMN, REPEAT_OF_TWO, REPEAT_OF_THREE = {}, {}, {}, {}
local repeats = decode(weights.repeats)
for code = 0, 255 do
  ROW[code + 1] = weights.row_of[code + 1] * weights.columns
  COLUMN[code + 1] = weights.column_of[code + 1] + 1
  local extra = repeats[code - 0xC0 + 1] or 0
  REPEAT_OF_TWO[code + 1] = code < 0xE0 and extra or 0
  REPEAT_OF_THREE[code + 1] = code >= 0xE0 and extra or 0
end

-- EQUAL[x - y + 256] compares two bytes without a branch, which would split the compiled loop.
local EQUAL = {}
for i = 1, 511 do
  EQUAL[i] = i == 256 and 1 or 0
end

---Sums the weights from byte `first` to byte `last`. a, b and c are the three bytes before `first`.
---@param text string
---@param first integer
---@param last integer
---@param a integer
---@param b integer
---@param c integer
---@return number tokens
local function weigh(text, first, last, a, b, c)
  local tokens = 0
  for i = first, last do
    local d = byte(text, i)
    tokens = tokens + (PAIRS[ROW[c + 1] + COLUMN[d + 1]]
      + TRIPLES[((b * HASH_FACTOR + c) * HASH_FACTOR + d) % BUCKETS + 1]
      + REPEAT_OF_TWO[c + 1] * EQUAL[d - b + 256]
      + REPEAT_OF_THREE[b + 1] * EQUAL[d - a + 256])
    a, b, c = b, c, d
  end
  return tokens
end

---Cuts the text into equal stretches and weighs one window in each. Where it falls in its stretch is drawn from the
---text's length and the seed, so that windows neither sit at fixed places nor keep step with a text that repeats.
---@param text string
---@param budget number less than the text's length by at least three bytes
---@param seed integer
---@return number tokens
local function sample(text, budget, seed)
  local length = #text
  local windows = max(FEWEST_WINDOWS, floor(budget / WINDOW_BYTES))
  local width = floor(budget / windows)
  local stretch = (length - 3) / windows
  local tokens, draw = 0, length + seed
  for window = 0, windows - 1 do
    draw = (draw * 48271 + 12345) % 2147483647 -- small enough to be exact in a double
    local first = 4 + floor(window * stretch + draw % 1021 / 1021 * (stretch - width))
    tokens = tokens + weigh(text, first, first + width - 1, byte(text, first - 3, first - 1))
  end
  return tokens * length / (windows * width)
end

local M = {}

---Estimates the tokens in a decoded string. Any bytes will do; they need not be valid UTF-8.
---@param text string
---@param budget? number about how many bytes to read (2048 by default, at least 32); a longer text is sampled
---@param seed? integer below 2^31; one that the text's author cannot guess keeps them from steering the sample
---@return number tokens not rounded; 0 for "", otherwise at least 1
function M.count(text, budget, seed)
  local length = #text
  if length == 0 then
    return 0
  end
  budget = max(budget or DEFAULT_BUDGET, WINDOW_BYTES)
  local tokens
  if length <= budget + WINDOW_BYTES then
    tokens = weigh(text, 1, length, NEWLINE, NEWLINE, NEWLINE)
  else
    tokens = sample(text, budget, seed or 0)
  end
  return (max(tokens, 1))
end

return M
