-- A strict JSON decoder of our own, so that its settings and those of other Lua code in Nginx stay apart.

local decoder = require("cjson.safe").new()
local find_byte = require("tideweir.bytes").find
local json_text = require("tideweir.json_text")

local byte, find, sub = string.byte, string.find, string.sub
local closing_quote, skip_space = json_text.closing_quote, json_text.skip_space

local MAX_DEPTH = 100
-- Each costs some 60 bytes and a step of every walk, so 32 MB of [] would hold a worker for seconds.
local MAX_CONTAINERS = 1000000
-- No name, of a model or anything else, is longer. What is, is only measured and sampled, and so need not be decoded.
local LONGEST_DECODED = 256
-- Starts the stand-in for a longer string. It is in no UTF-8, and no escape spells it.
local MARK = "\255"
local QUOTE, COLON, OPEN_OBJECT = byte('":{', 1, 3)

decoder.decode_max_depth(MAX_DEPTH)
decoder.decode_invalid_numbers(false)

local M = { decode = decoder.decode }

---@param text string
---@return boolean
local function too_many_containers(text)
  local count = 0
  for _, bracket in ipairs({ "{", "[" }) do
    local at = find(text, bracket, 1, true)
    while at and count <= MAX_CONTAINERS do
      count, at = count + 1, find(text, bracket, at + 1, true)
    end
  end
  return count > MAX_CONTAINERS
end

---Puts stand-ins in the place of long strings, but for members' names.
---@param text string
---@return string outline
---@return table<string, string> long strings by their stand-ins
---@return integer count of names and strings
local function take_long_strings(text)
  local longest = find(text, MARK, 1, true) and #text or LONGEST_DECODED
  local parts, long, count, kept_from = {}, {}, 0, 1
  local opening = find_byte(text, QUOTE, 1)
  while opening <= #text do
    local closing = closing_quote(text, opening + 1) or opening
    if closing - opening - 1 > longest and select(2, skip_space(text, closing + 1)) ~= COLON then
      local stand_in = MARK .. #parts
      parts[#parts + 1] = sub(text, kept_from, opening) .. stand_in
      long[stand_in], kept_from = sub(text, opening + 1, closing - 1), closing
    end
    count, opening = count + 1, find_byte(text, QUOTE, closing > opening and closing + 1 or #text + 1)
  end
  parts[#parts + 1] = sub(text, kept_from)
  return table.concat(parts), long, count
end

---@param value table
---@param long table<string, string>
---@param escaped table<string, boolean> gets the long strings that hold an escape
---@return integer count of names and strings
local function put_back(value, long, escaped)
  local count, is_object = 0, value[1] == nil
  for key, item in pairs(value) do
    local kind, original = type(item), long[item]
    if original then
      value[key], escaped[original] = original, find(original, "\\", 1, true) ~= nil
    end
    count = count + (is_object and 1 or 0)
      + (kind == "table" and put_back(item, long, escaped) or kind == "string" and 1 or 0)
  end
  return count
end

---Decodes an object that every upstream will read as we do.
---@param text string
---@return table? object
---@return string? problem the end of a sentence about the text
---@return table<string, boolean>? escaped its long strings that hold an escape, and are left as they were sent
function M.decode_request(text)
  local outline, long, strings = take_long_strings(text)
  if #outline > 2 * MAX_CONTAINERS and too_many_containers(outline) then
    return nil, "has more than a million objects and arrays"
  end
  local object, err = decoder.decode(outline)
  if outline ~= text and (err or json_text.has_bad_escape(text)) then
    err = select(2, decoder.decode(text)) or err -- it names a place in the text
  end
  if err then
    local too_deep = find(tostring(err), "too many nested", 1, true)
    return nil, too_deep and "is nested more than " .. MAX_DEPTH .. " levels deep" or "is not valid JSON: " .. err
  elseif find(text, "\0", 1, true) then -- cjson takes it for the end
    return nil, "is not valid JSON: it holds a NUL byte"
  elseif select(2, skip_space(text, 1)) ~= OPEN_OBJECT then
    return nil, "must be a JSON object"
  end
  local escaped = {}
  if put_back(object, long, escaped) ~= strings then
    -- Some readers keep the first of the two, some the last, and Go's merges them.
    return nil, "gives the same name twice in one object"
  end
  return object, nil, escaped
end

return M
