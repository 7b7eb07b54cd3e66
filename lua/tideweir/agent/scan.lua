-- Finds the fingerprint's fields in JSON text without decoding it, which takes a fraction of the time and no
-- memory. It goes from colon to colon: inside a string every quote is escaped, so a colon that follows a plain
-- "name" is a field's, however deep. Only a body whose fields depend on their place is read in full.

local find_byte = require("tideweir.bytes").find
local read_nested = require("tideweir.agent.nesting")
local readers = require("tideweir.agent.fields")
local skip_space = require("tideweir.json_text").skip_space
local texts = require("tideweir.agent.text")

local byte, find, max, sub = string.byte, string.find, math.max, string.sub

local QUOTE, BACKSLASH, COLON, SPACE, OPEN_OBJECT, OPEN_LIST = byte('"\\: {[', 1, 6)
local BYTE_ORDER_MARK = "\239\187\191"
local BY_PLACE = { tool_call_id = true, ["function"] = true }

---@alias Spelling { quoted: string, kinds: table<string, string>, next: Spelling? }

---@class Names
---@field by_ending table<integer, Spelling> by ending_at
---@field outlines table<integer, boolean>

---@param text string
---@param quote integer at least 4
---@return integer ending the last three bytes of the name that it closes, as one number
local function ending_at(text, quote)
  local a, b, c = byte(text, quote - 3, quote - 1)
  return ((b == QUOTE and 0 or a) * 256 + b) * 256 + c
end

---@param settings AgentSettings
---@return Names
local function index_names(settings)
  local names = { by_ending = {}, outlines = {} }
  for name, kinds in pairs(settings.fields) do
    local quoted = '"' .. name .. '"'
    local ending = ending_at("{" .. quoted, #quoted + 1)
    names.outlines[#name * 256 + byte(name)] = true
    if readers[kinds[""]] or next(kinds, next(kinds)) or not kinds[""] then
      names.by_ending[ending] = { quoted = quoted, kinds = kinds, next = names.by_ending[ending] }
    end
  end
  return names
end

---@param text string
---@param quote integer
---@param spelling Spelling?
---@return Spelling? spelling of the name that ends at the quote
local function spelling_at(text, quote, spelling)
  while spelling do
    local first = quote - #spelling.quoted + 1
    if first > 1 and byte(text, first) == QUOTE and sub(text, first, quote) == spelling.quoted
      and byte(text, first - 1) ~= BACKSLASH then
      return spelling
    end
    spelling = spelling.next
  end
  return nil
end

---@param text string
---@param kinds table<string, string>
---@return boolean
local function depends_on_place(text, kinds)
  for parent, kind in pairs(kinds) do
    if parent == "" and BY_PLACE[kind] or parent ~= "" and find(text, parent .. '"', 1, true) then
      return true
    end
  end
  return false
end

---@param text string
---@param colon integer
---@return integer
local function before_space(text, colon)
  local at = colon - 1
  while at > 1 and byte(text, at) <= SPACE do
    at = at - 1
  end
  return at
end

---@param text string
---@param from integer
---@param quote integer
---@return boolean escaped the name that ends at the quote holds an escape, and so may spell one of ours
local function is_escaped(text, from, quote)
  for at = quote - 1, max(from, quote - texts.LONGEST_TEXT), -1 do
    local code = byte(text, at)
    if code == QUOTE or code == BACKSLASH then
      return code == BACKSLASH
    end
  end
  return false
end

---@param text string
---@param settings AgentSettings
---@param by_ending table<integer, Spelling>
---@return Declared? declared nil if the nesting matters
local function read_flat(text, settings, by_ending)
  local declared, placeless, previous, backslash = {}, {}, 1, 0
  local colon = find_byte(text, COLON, 1)
  while colon <= #text do
    local quote = byte(text, colon - 1) > SPACE and colon - 1 or before_space(text, colon)
    if byte(text, quote) == QUOTE and quote > 3 and byte(text, quote - 1) ~= BACKSLASH then
      if backslash < previous then
        backslash = find_byte(text, BACKSLASH, previous)
      end
      if backslash < quote and is_escaped(text, backslash, quote) then
        return nil
      end
      local candidates = by_ending[ending_at(text, quote)]
      local spelling = candidates and spelling_at(text, quote, candidates)
      if spelling then
        if not placeless[spelling] and depends_on_place(text, spelling.kinds) then
          return nil
        end
        placeless[spelling] = true
        local kind = spelling.kinds[""]
        if readers[kind] and not (kind == "id" and declared.id) then -- only the first id counts
          readers[kind](declared, texts.value_at(text, colon + 1), settings)
        end
      end
      previous = colon
    end
    colon = find_byte(text, COLON, colon + 1)
  end
  return declared
end

---@param text string
---@param settings AgentSettings
---@return Declared
return function(text, settings)
  local _, opening = skip_space(text, sub(text, 1, 3) == BYTE_ORDER_MARK and 4 or 1)
  if opening ~= OPEN_OBJECT and opening ~= OPEN_LIST then
    return {}
  end
  settings.names = settings.names or index_names(settings)
  return read_flat(text, settings, settings.names.by_ending) or read_nested(text, settings, settings.names.outlines)
end
