-- What each kind of field in a body declares about the program that sent it.

local memo = require("tideweir.memo")

local find, lower, match, max, sub = string.find, string.lower, string.match, math.max, string.sub

local NO_RETRIES = { [""] = true, none = true, never = true, off = true, no_retry = true, disabled = true }
local MACHINES = { ai = true, model = true, auto = true }
local MACHINE_PREFIXES = { llm = true, gpt = true, ai_ = true, ["ai-"] = true, agent = true, auto_ = true }
local NOT_NAMES = { ["true"] = true, ["false"] = true, null = true }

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
---@field id number? the number in the first id

---A value comes as its text, so "5" is 5, as it is to a lenient server. An object or list that holds anything is
---"{". The readers of tool calls only return what they find, since it may turn out to be part of a history.
---@alias FieldReader fun(declared: Declared, value: string, settings: AgentSettings): string|true|nil

---@type table<string, FieldReader>
local M = {}

---@param value string
---@return number?
local function amount(value)
  local number = tonumber(value)
  return number and number >= 0 and number or nil
end

---@param name string
---@return FieldReader
local function largest(name)
  return function(declared, value)
    local number = amount(value)
    declared[name] = number and max(declared[name] or 0, number) or declared[name]
  end
end

M.depth, M.context, M.max_retries = largest("depth"), largest("context"), largest("retries")

function M.mode(declared, value, settings)
  declared.batch = declared.batch or settings.batch_modes[lower(value)]
end

function M.interactive(declared, value)
  declared.batch = declared.batch or lower(value) == "false" or nil
end

function M.retry_strategy(declared, value)
  declared.retry_strategy = declared.retry_strategy or not (NO_RETRIES[lower(value)] or NOT_NAMES[value]) or nil
end

function M.confidence(declared, value)
  declared.confidence = declared.confidence or amount(value) ~= nil or nil
end

local names_machine = memo(function(value)
  local text = lower(value)
  return MACHINES[text] or MACHINE_PREFIXES[sub(text, 1, 3)] or MACHINE_PREFIXES[sub(text, 1, 5)]
    or sub(text, -9) == "generated" or sub(text, -5) == "agent"
end)

---Forms have a source too, so this kind counts only when it names a machine.
function M.source(declared, value)
  declared.machine_source = declared.machine_source or names_machine(value) or nil
end

function M.named_source(declared, value)
  declared.machine_source = declared.machine_source or (value ~= "" and not NOT_NAMES[value]) or nil
end

function M.id(declared, value)
  declared.id = declared.id or tonumber(#value < 40 and match(value, "^[%a_-]*(%d+)$") or "")
end

function M.tool_call_id(_, value)
  return value ~= "" and value ~= "{" and not NOT_NAMES[value] and value or nil
end

---A form may ask for a person's function. A program's has no spaces in its name.
M["function"] = function(_, value)
  return (value == "{" or not NOT_NAMES[value] and find(value, "^[%a_][%w_.:/-]*$")) and true or nil
end

return M
