-- Finds the ends of strings and of white space in JSON text, for those who read it without decoding it.

local bytes = require("tideweir.bytes")

local byte, find_byte = string.byte, bytes.find

local QUOTE, BACKSLASH, SPACE, LETTER_U = byte('"\\ u', 1, 4)

local SHORT_ESCAPE, HEX_DIGIT = bytes.class('["\\/bfnrt]'), bytes.class("%x")

local M = {}

---@param text string
---@param first integer a byte of the same string, not after `at`, that is not escaped
---@param at integer
---@return boolean
function M.is_escaped(text, first, at)
  if at == first or byte(text, at - 1) ~= BACKSLASH then
    return false
  elseif byte(text, at - 2) ~= BACKSLASH then -- spares the usual case a loop
    return true
  end
  local before = at - 2
  while before >= first and byte(text, before) == BACKSLASH do
    before = before - 1
  end
  return (at - before) % 2 == 0
end

local is_escaped = M.is_escaped

---Finds the quote that closes a string.
---@param text string
---@param first integer a byte in the string that is not escaped
---@return integer?
function M.closing_quote(text, first)
  local quote = find_byte(text, QUOTE, first)
  while quote <= #text and is_escaped(text, first, quote) do
    quote = find_byte(text, QUOTE, quote + 1)
  end
  return quote <= #text and quote or nil
end

---@param text string a whole document
---@return boolean
function M.has_bad_escape(text)
  local at = find_byte(text, BACKSLASH, 1)
  while at <= #text do
    local code = byte(text, at + 1) or 0
    if SHORT_ESCAPE[code] == 1 then
      at = find_byte(text, BACKSLASH, at + 2)
    elseif code == LETTER_U and at + 6 <= #text then
      local a, b, c, d, following = byte(text, at + 2, at + 6)
      if HEX_DIGIT[a] + HEX_DIGIT[b] + HEX_DIGIT[c] + HEX_DIGIT[d] < 4 then
        return true
      end
      at = following == BACKSLASH and at + 6 or find_byte(text, BACKSLASH, at + 6)
    else
      return true
    end
  end
  return false
end

---@param text string
---@param at integer
---@return integer at
---@return integer? code of the byte there
function M.skip_space(text, at)
  local code = byte(text, at)
  while code and code <= SPACE do
    at = at + 1
    code = byte(text, at)
  end
  return at, code
end

return M
