-- Estimates the tokens of generated text as it passes, for a reply that ends before it reports them.
-- The text is judged in blocks at fixed offsets, so how it was cut into pieces makes no difference.

local text_tokens = require("tideweir.llm.text_tokens")

local BLOCK = 256
-- After the first blocks, one in STRIDE is judged and stands for those that follow it.
local JUDGED_BLOCKS, STRIDE = 4, 4
local BYTES_PER_TOKEN = 4
local ESCAPES = { n = "\n", t = "\t", r = "\r" }

---@class Output
---@field tokens number in the whole blocks
---@field bytes integer
---@field blocks integer
---@field per_block number
---@field rest string

local M = {}

---@return Output
function M.new()
  return { tokens = 0, bytes = 0, blocks = 0, per_block = 0, rest = "" }
end

---@param digits string
---@return string
local function utf8_of(digits)
  local code, floor = tonumber(digits, 16), math.floor
  if code < 0x80 then
    return string.char(code)
  elseif code < 0x800 then
    return string.char(0xC0 + floor(code / 64), 0x80 + code % 64)
  elseif code >= 0xD800 and code < 0xE000 then
    return code < 0xDC00 and "\240\159" or "\152\128" -- a surrogate pair is most likely an emoji
  end
  return string.char(0xE0 + floor(code / 4096), 0x80 + floor(code / 64) % 64, 0x80 + code % 64)
end

---@param letter string
---@return string
local function unescaped(letter)
  return ESCAPES[letter] or letter
end

---@param escaped string
---@return number
local function judge(escaped)
  if escaped:find("\\", 1, true) then
    escaped = escaped:gsub("\\u(%x%x%x%x)", utf8_of):gsub("\\(.)", unescaped)
  end
  return text_tokens.count(escaped)
end

---@param output Output
---@param piece string from inside a JSON string
function M.add(output, piece)
  local text, at = output.rest .. piece, 1
  output.bytes = output.bytes + #piece
  if #text >= BLOCK then
    repeat
      if output.blocks < JUDGED_BLOCKS or output.blocks % STRIDE == 0 then
        output.per_block = judge(text:sub(at, at + BLOCK - 1))
      end
      output.tokens, output.blocks, at = output.tokens + output.per_block, output.blocks + 1, at + BLOCK
    until #text - at + 1 < BLOCK
    text = text:sub(at)
  end
  output.rest = text
end

---Cheap enough to ask after every event.
---@param output Output
---@return number
function M.roughly(output)
  return output.tokens + #output.rest / BYTES_PER_TOKEN
end

---@param output Output
---@return number
function M.count(output)
  return output.tokens + judge(output.rest)
end

return M
