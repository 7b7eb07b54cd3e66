-- Follows the structure of JSON that arrives in pieces, in constant memory. It captures the values at a few
-- known places, so the same words in the model's text or in a tool's input count for nothing.

local byte, find, sub = string.byte, string.find, string.sub

local QUOTE, BACKSLASH, COLON, COMMA = byte('"\\:,', 1, 4)
local OPEN_OBJECT, OPEN_ARRAY = byte("{[", 1, 2)
local MAX_KEY, MAX_CAPTURE = 32, 4096

local PUNCTUATION = {}
for code = 0, 255 do
  PUNCTUATION[code] = find('":,{}[]', string.char(code), 1, true) ~= nil
end

---@class Scanner
---@field paths table the places to capture: under each key, a name, or the places inside it
---@field text_keys table<string, boolean>
---@field on_text fun(context: any, piece: string)
---@field context any
---@field found table<string, string> the captured JSON, by name
---@field spans table<string, integer>? where each captured value starts in the piece that held its key
---@field depth integer 1 inside a document; arrays around documents do not count
---@field places table<integer, table?>
---@field inside table? the places in the value that comes next
---@field key string? of the value that comes next
---@field word string? the latest string, if it is short enough to be a key
---@field in_string boolean
---@field in_text boolean
---@field escaped boolean
---@field capture { name: string, depth: integer, json: string? }?

local M = {}

---@param paths table
---@param text_keys table<string, boolean>
---@param on_text fun(context: any, piece: string) gets the strings under text_keys, still escaped
---@param context any
---@return Scanner
function M.new(paths, text_keys, on_text, context)
  return {
    paths = paths, text_keys = text_keys, on_text = on_text, context = context, found = {}, places = {},
    depth = 0, in_string = false, in_text = false, escaped = false,
  }
end

---@param text string
---@param first integer
---@param before integer
---@return boolean
local function follows_backslash(text, first, before)
  local at = before - 1
  while at >= first and byte(text, at) == BACKSLASH do
    at = at - 1
  end
  return (before - at) % 2 == 0
end

---Finds the quote that closes a string.
---@param text string
---@param first integer a byte in the string that is not escaped
---@return integer?
function M.closing_quote(text, first)
  local quote = find(text, '"', first, true)
  while quote and byte(text, quote - 1) == BACKSLASH and follows_backslash(text, first, quote) do
    quote = find(text, '"', quote + 1, true)
  end
  return quote
end

---@param scanner Scanner
---@param piece string
---@param at integer
---@return integer next
local function read_string(scanner, piece, at)
  local first = scanner.escaped and at + 1 or at
  local quote = M.closing_quote(piece, first)
  local last = quote and quote - 1 or #piece
  scanner.in_string, scanner.escaped = not quote, not quote and follows_backslash(piece, first, last + 1)
  if scanner.in_text then
    scanner.on_text(scanner.context, sub(piece, at, last))
  elseif scanner.word then
    scanner.word = #scanner.word + last - at < MAX_KEY and scanner.word .. sub(piece, at, last) or nil
  end
  return last + 2
end

---@param capture table
---@param piece string
---@param first integer
---@param last integer
local function extend(capture, piece, first, last)
  capture.json = capture.json and #capture.json + last - first < MAX_CAPTURE
    and capture.json .. sub(piece, first, last) or nil
end

---Reads on to the end of a document or of the piece.
---@param scanner Scanner
---@param piece string
---@param at integer
---@return integer? ended the position of the brace that closed a document
function M.feed(scanner, piece, at)
  local length, capture_from = #piece, at
  while at <= length do
    local code = byte(piece, at)
    if scanner.in_string then
      at = read_string(scanner, piece, at) - 1
    elseif PUNCTUATION[code] then
      local depth, capture = scanner.depth, scanner.capture
      if code == OPEN_OBJECT or (code == OPEN_ARRAY and depth > 0) then
        scanner.depth = depth + 1
        scanner.places[depth + 1] = depth == 0 and scanner.paths or code == OPEN_OBJECT and scanner.inside or nil
      elseif depth == 0 then
        scanner.word = nil
      elseif code == QUOTE then
        scanner.in_string, scanner.in_text = true, scanner.text_keys[scanner.key] == true
        scanner.word = not scanner.key and "" or nil
      elseif code ~= COLON then
        if capture and depth == capture.depth then
          extend(capture, piece, capture_from, at - 1)
          scanner.found[capture.name], scanner.capture = capture.json or "", nil
        end
        if code ~= COMMA then
          scanner.depth = depth - 1
          if depth == 1 then
            scanner.key, scanner.inside = nil, nil
            return at
          end
        end
      end
      scanner.key, scanner.inside = nil, nil
      if code == COLON and depth > 0 then
        local place = scanner.places[depth] and scanner.places[depth][scanner.word]
        scanner.key = scanner.word or ""
        if type(place) == "string" then
          scanner.capture, capture_from = { name = place, depth = depth, json = "" }, at + 1
          if scanner.spans then
            scanner.spans[place] = capture_from
          end
        else
          scanner.inside = place
        end
      end
    end
    at = at + 1
  end
  if scanner.capture then
    extend(scanner.capture, piece, capture_from, length)
  end
  return nil
end

return M
