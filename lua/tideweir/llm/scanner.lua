-- Follows the structure of JSON that arrives in pieces, in constant memory. It captures the values at a few
-- known places, so the same words in the model's text or in a tool's input count for nothing.
-- Its fields keep one type each, since LuaJIT compiles a path for every mix of types that it meets.

local bytes = require("tideweir.bytes")
local json_text = require("tideweir.json_text")

local byte, sub = string.byte, string.sub
local closing_quote, is_escaped = json_text.closing_quote, json_text.is_escaped

local QUOTE, COLON, COMMA = byte('":,', 1, 3)
local OPEN_OBJECT, OPEN_ARRAY = byte("{[", 1, 2)
local MAX_KEY, MAX_CAPTURE = 32, 4096
local NO_KEY, LONG_KEY, NOWHERE = "", ("?"):rep(MAX_KEY), {}
-- Where the scanner is: between strings, or in one that may be a key, that is text, or that is neither.
local OUTSIDE, IN_WORD, IN_TEXT, IN_VALUE = 0, 1, 2, 3

local PUNCTUATION = bytes.class('[":,{}[%]]')

---@class Scanner
---@field paths table the places to capture: under each key, a name, or the places inside it
---@field text_keys table<string, boolean>
---@field on_text fun(context: any, piece: string)
---@field context any
---@field found table<string, string> the captured JSON, by name; "" if it was too long
---@field spans table<string, integer> where each captured value starts in the piece that held its key
---@field depth integer 1 inside a document; arrays around documents do not count
---@field places table<integer, table> at each depth
---@field key string of the value that comes next
---@field word string the latest string that may be a key
---@field state integer
---@field escaped boolean the last piece ended in a backslash
---@field capture_depth integer 0 while nothing is being captured
---@field capture_name string
---@field captured string|false false once it is too long

local M = {}

---@param paths table
---@param text_keys table<string, boolean>
---@param on_text fun(context: any, piece: string) gets the strings under text_keys, still escaped
---@param context any
---@return Scanner
function M.new(paths, text_keys, on_text, context)
  return {
    paths = paths, text_keys = text_keys, on_text = on_text, context = context, found = {}, spans = {},
    depth = 0, places = {}, key = NO_KEY, word = NO_KEY, state = OUTSIDE, escaped = false,
    capture_depth = 0, capture_name = "", captured = "",
  }
end

---@param scanner Scanner
---@param piece string
---@param at integer
---@param first integer the first byte that is not escaped
---@param state integer
---@param word string what earlier pieces held of it
---@return integer next
local function read_string(scanner, piece, at, first, state, word)
  local quote = closing_quote(piece, first)
  if not quote then
    quote = #piece + 1
    scanner.state, scanner.escaped = state, is_escaped(piece, first, quote)
  end
  if state == IN_WORD then
    scanner.word = #word + quote - at < MAX_KEY and word .. sub(piece, at, quote - 1) or LONG_KEY
  elseif state == IN_TEXT then
    scanner.on_text(scanner.context, sub(piece, at, quote - 1))
  end
  return quote + 1
end

---@param scanner Scanner
---@param piece string
---@param first integer
---@param last integer
local function capture(scanner, piece, first, last)
  local json = scanner.captured
  scanner.captured = json and #json + last - first < MAX_CAPTURE and json .. sub(piece, first, last)
end

---Reads on to the end of a document or of the piece.
---@param scanner Scanner
---@param piece string
---@param at integer
---@return integer? ended the position of the brace that closed a document
function M.feed(scanner, piece, at)
  local length, capture_from, state = #piece, at, scanner.state
  if state ~= OUTSIDE and at <= length then
    scanner.state = OUTSIDE
    at = read_string(scanner, piece, at, scanner.escaped and at + 1 or at, state, scanner.word)
  end
  while at <= length do
    local code = byte(piece, at)
    at = at + 1
    if PUNCTUATION[code] == 1 then
      local depth, key, places = scanner.depth, scanner.key, scanner.places
      scanner.key = NO_KEY
      if depth == 0 then
        scanner.depth, places[1] = code == OPEN_OBJECT and 1 or 0, scanner.paths
      elseif code == QUOTE then
        local kind = key == NO_KEY and IN_WORD or scanner.text_keys[key] and IN_TEXT or IN_VALUE
        at = read_string(scanner, piece, at, at, kind, "")
      elseif code == COLON then
        local place = places[depth][scanner.word]
        scanner.key = scanner.word
        if type(place) == "string" then
          scanner.capture_depth, scanner.capture_name, scanner.captured = depth, place, ""
          capture_from, scanner.spans[place] = at, at
        end
      elseif code == OPEN_OBJECT or code == OPEN_ARRAY then
        local inside = code == OPEN_OBJECT and places[depth][key]
        scanner.depth, places[depth + 1] = depth + 1, type(inside) == "table" and inside or NOWHERE
      else
        if depth == scanner.capture_depth then
          capture(scanner, piece, capture_from, at - 2)
          scanner.found[scanner.capture_name], scanner.capture_depth = scanner.captured or "", 0
        end
        if code ~= COMMA then
          scanner.depth = depth - 1
          if depth == 1 then
            return at - 1
          end
        end
      end
    end
  end
  if scanner.capture_depth > 0 then
    capture(scanner, piece, capture_from, length)
  end
  return nil
end

return M
