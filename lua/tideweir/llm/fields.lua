-- Reads the fields of a request that decide what is reserved. Upstreams differ in how they take another
-- letter case or "5" for 5, so anything that could be read in two ways is refused.

local memo = require("tideweir.memo")
local null = require("cjson.safe").null
local reject = require("tideweir.llm.reject")

local MAX_CAP, MAX_CHOICES = 10000000, 1000

local M = {}

---@param name string
---@param problem string
local function invalid(name, problem)
  reject(400, "invalid_request", "'" .. name .. "' " .. problem .. ".", name)
end

---Returns a name as the most lenient upstream would see it. Go's JSON reader even takes ſ for s and K for k.
M.fold = memo(function(name)
  return (name:lower():gsub("[_-]", ""):gsub("\197\191", "s"):gsub("\226\132\170", "k"))
end)

---Returns a function that picks the named fields out of an object, leaving out nulls. A field may have
---several spellings, as in "topK|top_k"; it is returned under the first.
---@param ... string
---@return fun(object: table): table<string, any>
function M.picker(...)
  local by_spelling, by_fold = {}, {}
  for _, spellings in ipairs({ ... }) do
    local name = spellings:match("[^|]+")
    by_fold[M.fold(name)] = name
    for spelling in spellings:gmatch("[^|]+") do
      by_spelling[spelling] = name
    end
  end
  return function(object)
    local picked = {}
    for key, value in pairs(object) do
      local name = by_spelling[key]
      if name and value ~= null then
        if picked[name] ~= nil then
          invalid(name, "is given in two spellings")
        end
        picked[name] = value
      elseif not name and type(key) == "string" and #key < 64 and by_fold[M.fold(key)] then
        invalid(by_fold[M.fold(key)], "must be spelled exactly so")
      end
    end
    return picked
  end
end

---@param picked table
---@param name string
---@param ... string the JSON types that it may have: string, boolean, number, object, array
---@return any
function M.typed(picked, name, ...)
  local value = picked[name]
  if value == nil then
    return nil
  end
  local kind = type(value)
  for i = 1, select("#", ...) do
    local wanted = select(i, ...)
    if kind == wanted or (kind == "table" and wanted == (value[1] == nil and "object" or "array"))
      or (kind == "table" and next(value) == nil and wanted == "array") then
      return value
    end
  end
  invalid(name, "must be of type " .. table.concat({ ... }, " or "))
end

---@param picked table
---@param name string
---@param ... string
---@return any
function M.required(picked, name, ...)
  if picked[name] == nil then
    invalid(name, "is required")
  end
  return M.typed(picked, name, ...)
end

---@param picked table
---@param name string
---@param least number
---@param most number
---@return number?
local function whole(picked, name, least, most)
  local value = picked[name]
  if value ~= nil and not (type(value) == "number" and value % 1 == 0 and value >= least and value <= most) then
    invalid(name, ("must be a whole number from %d to %d"):format(least, most))
  end
  return value
end

---Returns the largest of the output caps that are given. Some servers take 0 for no cap, so it is none here.
---@param picked table
---@param ... string
---@return number?
function M.cap(picked, ...)
  local largest = 0
  for i = 1, select("#", ...) do
    largest = math.max(largest, whole(picked, (select(i, ...)), 0, MAX_CAP) or 0)
  end
  return largest > 0 and largest or nil
end

---@param picked table
---@param name string
---@return number
function M.choices(picked, name)
  return whole(picked, name, 1, MAX_CHOICES) or 1
end

local is_name = memo(function(text)
  return #text <= 200 and not text:find("%c")
end)

---@param value any
---@return string?
function M.model(value)
  if value ~= nil and not (type(value) == "string" and is_name(value)) then
    invalid("model", "must be a name of at most 200 bytes")
  end
  return value
end

---Returns a count from a reply, or nil if what is there is not one.
---@param object any
---@param name string
---@return number?
function M.count(object, name)
  local value = type(object) == "table" and object[name]
  return type(value) == "number" and value >= 0 and value <= 1e9 and math.floor(value) or nil
end

return M
