-- A strict JSON decoder of our own, so that its settings and those of other Lua code in Nginx stay apart.

local closing_quote = require("tideweir.llm.scanner").closing_quote
local decoder = require("cjson.safe").new()

local find = string.find

local MAX_DEPTH = 100
-- Each costs some 60 bytes and a step of every walk, so 32 MB of [] would hold a worker for seconds.
local MAX_CONTAINERS = 1000000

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

---@param text string valid JSON
---@return integer
local function strings_in_text(text)
  local count, quote = 0, find(text, '"', 1, true)
  while quote do
    count, quote = count + 1, find(text, '"', closing_quote(text, quote + 1) + 1, true)
  end
  return count
end

---@param value table
---@return integer count of names and strings
local function strings_in_value(value)
  local count, is_object = 0, value[1] == nil
  for _, item in pairs(value) do
    local kind = type(item)
    count = count + (is_object and 1 or 0) + (kind == "table" and strings_in_value(item) or kind == "string" and 1 or 0)
  end
  return count
end

---Decodes an object that every upstream will read as we do.
---@param text string
---@return table? object
---@return string? problem the end of a sentence about the text
function M.decode_request(text)
  if #text > 2 * MAX_CONTAINERS and too_many_containers(text) then
    return nil, "has more than a million objects and arrays"
  end
  local object, err = decoder.decode(text)
  if err then
    local too_deep = find(tostring(err), "too many nested", 1, true)
    return nil, too_deep and "is nested more than " .. MAX_DEPTH .. " levels deep" or "is not valid JSON: " .. err
  elseif find(text, "\0", 1, true) then -- cjson takes it for the end
    return nil, "is not valid JSON: it holds a NUL byte"
  elseif not find(text, "^%s*{") then
    return nil, "must be a JSON object"
  elseif strings_in_text(text) ~= strings_in_value(object) then
    -- Some readers keep the first of the two, some the last, and Go's merges them.
    return nil, "gives the same name twice in one object"
  end
  return object
end

return M
