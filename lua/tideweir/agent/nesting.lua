-- Reads a body's fields while following its nesting, for those whose meaning depends on where they stand: tool
-- calls, which count only outside a history, and fields that are named with their parent.

local bytes = require("tideweir.bytes")
local json_text = require("tideweir.json_text")
local readers = require("tideweir.agent.fields")
local texts = require("tideweir.agent.text")

local byte, find_byte, min = string.byte, bytes.find, math.min
local closing_quote, skip_space = json_text.closing_quote, json_text.skip_space
local LONGEST_TEXT = texts.LONGEST_TEXT

local QUOTE, BACKSLASH, COLON, LETTER_U = byte('"\\:u', 1, 4)
local OPEN_OBJECT, CLOSE_OBJECT, OPEN_LIST, CLOSE_LIST = byte("{}[]", 1, 4)
-- Levels past this are not told apart.
local DEEPEST = 1000

local PLAIN = bytes.class('[^"{}[%]]')

-- For each open level: where the name that it stands under begins, whether it is a list, whether it is part of
-- a history, and the tool call that has been seen in it.
local name_at, is_list, is_history, tool_call = {}, {}, {}, {}

---An id says more than a function's name does, and the first id stands.
---@param level integer
---@param found string|true|nil
local function note_tool_call(level, found)
  if found and type(tool_call[level]) ~= "string" then
    tool_call[level] = found
  end
end

---Takes in a string that may be one of the names.
---@param text string
---@param settings AgentSettings
---@param declared Declared
---@param level integer
---@param first integer where the string begins
---@param after integer just after its closing quote
---@return boolean history its value is one
local function read_field(text, settings, declared, level, first, after)
  local kinds = settings.fields[texts.string_at(text, first)]
  local colon, code = skip_space(text, after)
  if code ~= COLON or not kinds then
    return false
  end
  local parent = name_at[level] > 0 and texts.string_at(text, name_at[level]) or ""
  local kind = kinds[parent] or kinds[""]
  if kind == "role" then
    -- A list of things with roles is a conversation, whatever it is called.
    is_history[level] = is_history[level] or is_list[level - 1]
  elseif readers[kind] then
    note_tool_call(level, readers[kind](declared, texts.value_at(text, colon + 1), settings))
  end
  return kind == "history"
end

---@param level integer
local function close(level)
  if tool_call[level] and not is_history[level] then
    note_tool_call(level - 1, tool_call[level])
  end
end

---Has no loop, since LuaJIT may give up on a loop that holds a short one.
---@param text string
---@param at integer
---@return integer count of the next six bytes that are plain, up to the first that is not
local function plain_run(text, at)
  if at + 5 > #text then
    return 0
  end
  local a, b, c, d, e, f = byte(text, at, at + 5)
  return PLAIN[a] * (1 + PLAIN[b] * (1 + PLAIN[c] * (1 + PLAIN[d] * (1 + PLAIN[e] * (1 + PLAIN[f])))))
end

---@param text string
---@param settings AgentSettings
---@param outlines table<integer, boolean> each name's length and first letter, as one number
---@return Declared
return function(text, settings, outlines)
  local declared, at, length, backslash = {}, 1, #text, 0
  local depth, level, last_string, opens_history = 0, 0, 0, false
  name_at[0], is_list[0], is_history[0], tool_call[0] = 0, false, false, false
  while at <= length do
    at = at + plain_run(text, at)
    local code = byte(text, at)
    at = at + 1
    if code == QUOTE then
      local quote = closing_quote(text, at) or length
      if backslash < at then
        backslash = find_byte(text, BACKSLASH, at)
      end
      -- Its length and first letter rule out most strings, unless it has an escape.
      local size = quote - at
      local likely = size < LONGEST_TEXT and (outlines[size * 256 + (byte(text, at) or 0)]
        or (backslash < quote and byte(text, backslash + 1) == LETTER_U))
      opens_history = likely and read_field(text, settings, declared, level, at, quote + 1) or false
      last_string, at = at, quote + 1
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
  local found = tool_call[0]
  declared.tool_call, declared.tool_call_id = found and true or nil, found ~= true and found or nil
  return declared
end
