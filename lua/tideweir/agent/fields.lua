-- Finds what a decoded JSON body declares about the program that sent it. Only fields count, never the
-- text inside a string.

local find, lower, max, pairs, type = string.find, string.lower, math.max, pairs, type

local LONGEST_WORD = 128
local NO_RETRIES = { [""] = true, none = true, never = true, off = true, no_retry = true, disabled = true }
local MACHINES = { ai = true, llm = true, gpt = true, agent = true, model = true, auto = true, generated = true }

---@class Declared
---@field depth number?
---@field batch boolean?
---@field context number?
---@field retries number?
---@field retry_strategy boolean?
---@field tool_call boolean?
---@field tool_call_id string?
---@field confidence boolean?
---@field machine_source boolean?
---@field unreadable boolean? it names one of the fields, and could not be decoded

---@param value any
---@return string? word in lower case
local function word(value)
  return type(value) == "string" and #value <= LONGEST_WORD and lower(value) or nil
end

---Lenient servers take "5" for 5, so we do.
---@param value any
---@return number?
local function amount(value)
  local number = type(value) == "number" and value or tonumber(word(value) or "")
  return number and number >= 0 and number or nil
end

---@param name string
---@return fun(declared: table, value: any)
local function largest(name)
  return function(declared, value)
    local number = amount(value)
    if number then
      declared[name] = max(declared[name] or 0, number)
    end
  end
end

---@type table<string, fun(declared: Declared, value: any, settings: AgentSettings, parent: any)>
local READERS = { depth = largest("depth"), context = largest("context"), max_retries = largest("retries") }

function READERS.mode(declared, value, settings)
  declared.batch = declared.batch or settings.batch_modes[word(value) or ""]
end

function READERS.interactive(declared, value)
  declared.batch = declared.batch or value == false or word(value) == "false" or nil
end

function READERS.retry_strategy(declared, value)
  if (type(value) == "table" and next(value)) or not NO_RETRIES[word(value) or ""] then
    declared.retry_strategy = true
  end
end

function READERS.tool_call_id(declared, value)
  local id = type(value) == "number" and ("%.0f"):format(value) or value
  if type(id) == "string" and id ~= "" then
    -- The least of several, since the order of an object's fields is lost.
    local earlier = declared.tool_call_id
    declared.tool_call, declared.tool_call_id = true, earlier and earlier < id and earlier or id
  end
end

---A form may ask for a person's function. A program's has no spaces in its name.
READERS["function"] = function(declared, value)
  if (type(value) == "table" and next(value)) or find(word(value) or "", "^[%w_.:/-]+$") then
    declared.tool_call = true
  end
end

function READERS.confidence(declared, value)
  declared.confidence = declared.confidence or amount(value) ~= nil or nil
end

function READERS.source(declared, value, _, parent)
  for part in (word(value) or ""):gmatch("%a+") do
    declared.machine_source = declared.machine_source or MACHINES[part] or parent == "metadata" or nil
  end
end

local ONLY_OUTSIDE_HISTORY = { tool_call_id = true, ["function"] = true }

---@param declared Declared
---@param settings AgentSettings
---@param node table
---@param parent string the name under which the node, or the list that holds it, stands
---@param in_history boolean
local function walk(declared, settings, node, parent, in_history)
  if node[1] ~= nil then
    for i = 1, #node do
      local item = node[i]
      if type(item) == "table" then
        -- A list of things with roles is a conversation, whatever it is called.
        walk(declared, settings, item, parent, in_history or item.role ~= nil)
      end
    end
    return
  end
  local fields = settings.fields
  for name, value in pairs(node) do
    local kinds = fields[name]
    local kind = kinds and (kinds[parent] or kinds[""])
    if kind and kind ~= "history" and not (in_history and ONLY_OUTSIDE_HISTORY[kind]) then
      READERS[kind](declared, value, settings, parent)
    end
    if type(value) == "table" then
      walk(declared, settings, value, name, in_history or kind == "history")
    end
  end
end

---@param body table
---@param settings AgentSettings
---@return Declared
return function(body, settings)
  local declared = {}
  walk(declared, settings, body, "", false)
  return declared
end
