-- A request's fingerprint (AITF): twelve dimensions from 0 to 1, their score, and whether it must queue.

local behaviour = require("tideweir.agent.behaviour")

local max, min, sqrt = math.max, math.min, math.sqrt

local FULL_DEPTH, FULL_CONTEXT, FULL_RETRIES = 10, 4096, 5
local DEEPEST_UNQUEUED = 2
local LEAST_DELAY, DELAY_PER_SCORE = 0.2, 0.8
local RECURSION, NON_INTERACTIVE, TOOL_CALL = 1, 2, 5

---What daemon/snapshot/agent.go compiles for a route.
---@class AgentSettings
---@field weights number[] scaled so that a weighted vector's length is its score
---@field threshold number
---@field fields table<string, table<string, string>>
---@field batch_modes table<string, boolean>
---@field names Names? made from the fields when they are first used
---@field max_body number
---@field slots integer
---@field max_waiting integer
---@field max_wait number
---@field degrade_past integer
---@field keyed boolean
---@field foreign_scopes table<string, boolean>
---@field debug_ranges table<string, boolean>
---@field debug_keys table<string, boolean>
---@field debug_scopes table<string, boolean>

---@alias Reason "recursion"|"non_interactive"|"tool_call"|"score"|"flood_limit"

local M = {}

M.DIMENSIONS = {
  "recursion", "non_interactive", "context", "retries", "tool_call", "metadata",
  "burst", "repetition", "sequence", "fan_out", "no_browser", "out_of_scope",
}

---@param declared Declared
---@param trail Trail
---@param bare number
---@param out_of_scope boolean?
---@return number[]
function M.vector(declared, trail, bare, out_of_scope)
  local burst, repetition, sequence, fan_out, no_browser = behaviour.dimensions(trail, bare)
  return {
    min(1, (declared.depth or 0) / FULL_DEPTH),
    declared.batch and 1 or 0,
    min(1, (declared.context or 0) / FULL_CONTEXT),
    min(1, max((declared.retries or 0) / FULL_RETRIES, declared.retry_strategy and 0.6 or 0)),
    declared.tool_call and 1 or 0,
    (declared.confidence and 0.5 or 0) + (declared.machine_source and 0.5 or 0),
    burst, repetition, sequence, fan_out, no_browser,
    out_of_scope and 1 or 0,
  }
end

---@param vector number[]
---@param weights number[]
---@param i integer
---@return number squares of four weighted dimensions from i on
local function four(vector, weights, i)
  local a, b = vector[i] * weights[i], vector[i + 1] * weights[i + 1]
  local c, d = vector[i + 2] * weights[i + 2], vector[i + 3] * weights[i + 3]
  return a * a + b * b + c * c + d * d
end

---A loop here would keep the guard around it from compiling.
---@param vector number[]
---@param weights number[]
---@return number
function M.score(vector, weights)
  return (min(1, sqrt(four(vector, weights, 1) + four(vector, weights, 5) + four(vector, weights, 9))))
end

---@param declared Declared
---@param score number
---@param settings AgentSettings
---@return Reason? reason why the request must queue
function M.reason(declared, score, settings)
  local weights = settings.weights
  if (declared.depth or 0) > DEEPEST_UNQUEUED and weights[RECURSION] > 0 then
    return "recursion"
  elseif declared.batch and weights[NON_INTERACTIVE] > 0 then
    return "non_interactive"
  elseif declared.tool_call and weights[TOOL_CALL] > 0 then
    return "tool_call"
  end
  return score >= settings.threshold and "score" or nil
end

---@param score number
---@return number seconds
function M.delay(score)
  return LEAST_DELAY + DELAY_PER_SCORE * score
end

return M
