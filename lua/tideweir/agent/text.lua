-- Reads single names and values out of JSON text. It takes whatever a lenient server might.

local find_byte = require("tideweir.bytes").find
local json_text = require("tideweir.json_text")

local byte, sub = string.byte, string.sub
local closing_quote, skip_space = json_text.closing_quote, json_text.skip_space

local QUOTE, BACKSLASH, SPACE, OPEN_OBJECT, OPEN_LIST = byte('"\\ {[', 1, 5)
local ENDS_WORD = { [byte(",")] = true, [byte("}")] = true, [byte("]")] = true }
-- A name is at most 64 bytes, and six times that in escapes.
local LONGEST_TEXT = 400

local M = { LONGEST_TEXT = LONGEST_TEXT }

---@param digits string
---@return string
local function unescape(digits)
  return string.char(tonumber(digits, 16))
end

---@param text string
---@param first integer just after an opening quote
---@return string content with ASCII unescaped, and with only the ends of a long one
function M.string_at(text, first)
  local last = (closing_quote(text, first) or first) - 1
  if last - first >= LONGEST_TEXT then
    return sub(text, first, first + LONGEST_TEXT / 2) .. sub(text, last - LONGEST_TEXT / 2, last)
  end
  local content = sub(text, first, last)
  return find_byte(content, BACKSLASH, 1) <= #content and (content:gsub("\\u00([2-7]%x)", unescape)) or content
end

---@param text string
---@param after integer just after a colon
---@return string value as a FieldReader takes it
function M.value_at(text, after)
  local at, code = skip_space(text, after)
  if code == QUOTE then
    return (M.string_at(text, at + 1))
  elseif code == OPEN_OBJECT or code == OPEN_LIST then
    local _, inside = skip_space(text, at + 1)
    return ENDS_WORD[inside] and "" or "{"
  end
  local last = at
  while code and code > SPACE and not ENDS_WORD[code] and last - at < LONGEST_TEXT do
    last = last + 1
    code = byte(text, last)
  end
  return sub(text, at, last - 1)
end

return M
