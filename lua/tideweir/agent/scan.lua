-- Finds the fingerprint's fields in JSON text, at any nesting, without decoding it: that takes a fraction of
-- the time and no memory. Only names count, never the words inside a string. It accepts whatever a lenient
-- server might, so a body that a strict decoder would refuse hides nothing.

local closing_quote = require("tideweir.llm.scanner").closing_quote
local readers = require("tideweir.agent.fields")

local byte, find, min, sub = string.byte, string.find, math.min, string.sub

local QUOTE, COLON, SPACE, LETTER_U = byte('": u', 1, 4)
local OPEN_OBJECT, CLOSE_OBJECT, OPEN_LIST, CLOSE_LIST = byte("{}[]", 1, 4)
-- Levels past DEEPEST are not told apart. A name is at most 64 bytes, and six times that in escapes.
local DEEPEST, LONGEST_TEXT = 1000, 400
local ENDS_WORD = { [byte(",")] = true, [CLOSE_OBJECT] = true, [CLOSE_LIST] = true }

local PLAIN = {}
for code = 0, 255 do
  PLAIN[code] = not find('"{}[]', string.char(code), 1, true)
end

-- For each open level: where the name that it stands under begins, whether it is a list, whether it is part of
-- a history, and the tool call that has been seen in it.
local name_at, is_list, is_history, tool_call = {}, {}, {}, {}

---@param digits string
---@return string
local function unescape(digits)
  return string.char(tonumber(digits, 16))
end

---@param text string
---@param first integer just after an opening quote
---@return string content with ASCII unescaped, and with only the ends of a long one
local function string_at(text, first)
  local last = (closing_quote(text, first) or first) - 1
  if last - first >= LONGEST_TEXT then
    return sub(text, first, first + LONGEST_TEXT / 2) .. sub(text, last - LONGEST_TEXT / 2, last)
  end
  local content = sub(text, first, last)
  return find(content, "\\", 1, true) and (content:gsub("\\u00([2-7]%x)", unescape)) or content
end

---@param text string
---@param at integer
---@return integer at
---@return integer? code
local function skip_space(text, at)
  local code = byte(text, at)
  while code and code <= SPACE do
    at = at + 1
    code = byte(text, at)
  end
  return at, code
end

---A loop of its own compiles far tighter than a branch of the main one.
---@param text string
---@param from integer
---@return integer at
---@return integer? code
local function skip_plain(text, from)
  for at = from + 1, #text do
    local code = byte(text, at)
    if not PLAIN[code] then
      return at, code
    end
  end
  return #text, nil
end

---@param text string
---@param after integer just after a colon
---@return string value as a FieldReader takes it
local function value_at(text, after)
  local at, code = skip_space(text, after)
  if code == QUOTE then
    return string_at(text, at + 1)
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

---An id says more than a function's name does, and the first id stands.
---@param level integer
---@param found string|true|nil
local function note_tool_call(level, found)
  if found and type(tool_call[level]) ~= "string" then
    tool_call[level] = found
  end
end

---@class Scan
---@field text string
---@field settings AgentSettings
---@field declared Declared
---@field seen table<string, string> each kind's last value and parent, which a list of records repeats

---Takes in a string that may be one of the names.
---@param scan Scan
---@param level integer
---@param first integer where the string begins
---@param after integer just after its closing quote
---@return boolean history its value is one
local function read_field(scan, level, first, after)
  local text = scan.text
  local name = string_at(text, first)
  local kinds = scan.settings.fields[name]
  local colon, code = skip_space(text, after)
  if code ~= COLON or not kinds then
    return false
  end
  local parent = name_at[level] > 0 and string_at(text, name_at[level]) or ""
  local kind = kinds[parent] or kinds[""]
  if kind == "role" then
    -- A list of things with roles is a conversation, whatever it is called.
    is_history[level] = is_history[level] or is_list[level - 1]
  elseif readers[kind] and not (kind == "id" and scan.declared.id) then
    local value = value_at(text, colon + 1)
    local pair = parent .. '"' .. value
    if scan.seen[kind] ~= pair then
      local found = readers[kind](scan.declared, value, scan.settings, parent)
      scan.seen[kind] = not found and pair or nil
      note_tool_call(level, found)
    end
  end
  return kind == "history"
end

---@param settings AgentSettings
---@return table<integer, boolean> outlines each name's length and first letter, as one number
local function outlines_of(settings)
  if not settings.outlines then
    settings.outlines = {}
    for name in pairs(settings.fields) do
      settings.outlines[#name * 256 + byte(name)] = true
    end
  end
  return settings.outlines
end

---@param level integer
local function close(level)
  if tool_call[level] and not is_history[level] then
    note_tool_call(level - 1, tool_call[level])
  end
end

---@param text string
---@param settings AgentSettings
---@return Declared
return function(text, settings)
  local at, opening = skip_space(text, sub(text, 1, 3) == "\239\187\191" and 4 or 1)
  if opening ~= OPEN_OBJECT and opening ~= OPEN_LIST then
    return {}
  end
  local scan, outlines = { text = text, settings = settings, declared = {}, seen = {} }, outlines_of(settings)
  local depth, level, length, backslash = 0, 0, #text, 0
  local last_string, opens_history = 0, false
  name_at[0], is_list[0], is_history[0], tool_call[0] = 0, false, false, false
  while at <= length do
    local code = byte(text, at)
    if PLAIN[code] then
      at, code = skip_plain(text, at)
    end
    at = at + 1
    if code == QUOTE then
      local quote = closing_quote(text, at) or length
      if backslash < at then
        backslash = find(text, "\\", at, true) or length + 1
      end
      -- Its length and first letter rule out most strings, unless it has an escape.
      local size = quote - at
      local likely = size < LONGEST_TEXT and (outlines[size * 256 + (byte(text, at) or 0)]
        or (backslash < quote and byte(text, backslash + 1) == LETTER_U))
      last_string, opens_history = at, likely and read_field(scan, level, at, quote + 1) or false
      at = quote + 1
    elseif code == OPEN_OBJECT or code == OPEN_LIST then
      local outer = level
      depth = depth + 1
      level = min(depth, DEEPEST)
      name_at[level], is_list[level] = is_list[outer] and name_at[outer] or last_string, code == OPEN_LIST
      if level > outer then
        is_history[level], tool_call[level], opens_history = opens_history, false, false
      end
    elseif (code == CLOSE_OBJECT or code == CLOSE_LIST) and depth > 0 then
      if depth == level then
        close(level)
      end
      depth = depth - 1
      level = min(depth, DEEPEST)
    end
  end
  for open = level, 1, -1 do
    close(open)
  end
  local declared, found = scan.declared, tool_call[0]
  declared.tool_call, declared.tool_call_id = found and true or nil, found ~= true and found or nil
  return declared
end
