-- Estimates the o200k tokens in texts of any length, from a small sample. See docs/token-estimate.md.

local weigh = require("tideweir.llm.text_weigher")

local floor, max, min = math.floor, math.max, math.min

-- This share of the text is read, within these bounds.
local SHARE, LEAST_BYTES, MOST_BYTES = 1 / 16, 1024, 4096
local WINDOW_BYTES, FEWEST_WINDOWS = 32, 4
local MODULUS = 2147483647

local NONE_ESCAPED = {}

---@param draw integer
---@return integer
local function next_draw(draw)
  return (draw * 48271 + 12345) % MODULUS -- small enough to be exact in a double
end

---@param text string
---@param first integer
---@param last integer
---@param escaped boolean?
---@return number tokens at least 1 for a whole text
local function weigh_part(text, first, last, escaped)
  local tokens = weigh(text, first, last, escaped)
  return last - first + 1 == #text and max(tokens, min(#text, 1)) or tokens
end

---Lays the texts end to end, cuts them into equal stretches and weighs one window in each. Where it falls in its
---stretch is drawn from the length and the seed, so that windows neither sit at fixed places nor keep step with a text
---that repeats.
---@param texts string[]
---@param length integer
---@param escaped table<string, boolean>
---@param budget number less than the length
---@param seed integer
---@return number tokens
local function sample(texts, length, escaped, budget, seed)
  local windows = max(FEWEST_WINDOWS, floor(budget / WINDOW_BYTES))
  local width, stretch = floor(budget / windows), length / windows
  local tokens, draw = 0, next_draw(length + seed)
  local index, before = 1, 0
  for window = 0, windows - 1 do
    draw = next_draw(draw)
    local first = floor(window * stretch + draw / MODULUS * (stretch - width)) + 1
    local last = first + width - 1
    repeat
      local text = texts[index]
      local ends = before + #text
      if first <= ends then
        tokens = tokens + weigh_part(text, max(first - before, 1), min(last, ends) - before, escaped[text])
      end
      if ends <= last then
        index, before = index + 1, ends
      end
    until ends >= last
  end
  return tokens * length / (windows * width)
end

local M = {}

---@param texts string[] any bytes will do; they need not be valid UTF-8
---@param length integer of them all
---@param escaped table<string, boolean> those that are as they stand inside a JSON string
---@param seed integer below 2^31; one that the author cannot guess keeps them from steering the sample
---@param budget? number about how many bytes to read, at least 32; by default it follows from the length
---@return number tokens not rounded
function M.total(texts, length, escaped, seed, budget)
  budget = max(budget or min(max(length * SHARE, LEAST_BYTES), MOST_BYTES), WINDOW_BYTES)
  if length > budget + WINDOW_BYTES then
    return (sample(texts, length, escaped, budget, seed))
  end
  local tokens = 0
  for i = 1, #texts do
    tokens = tokens + weigh_part(texts[i], 1, #texts[i], escaped[texts[i]])
  end
  return tokens
end

---@param text string
---@param budget? number
---@return number tokens 0 for "", otherwise at least 1
function M.count(text, budget)
  return max(M.total({ text }, #text, NONE_ESCAPED, 0, budget), min(#text, 1))
end

return M
