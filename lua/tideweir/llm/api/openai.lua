-- What OpenAI's APIs have in common.

local fields = require("tideweir.llm.fields")

local count = fields.count
local pick_options = fields.picker("include_usage")

local M = {}

---Reads the part of a request that Chat and Completions share.
---@param body table
---@param picked table
---@param cap number?
---@return Wants
function M.read_completion(body, picked, cap)
  local stream = fields.typed(picked, "stream", "boolean")
  local options = pick_options(fields.typed(picked, "stream_options", "object") or {})
  return {
    model = picked.model, cap = cap, stream = stream,
    choices = math.max(fields.choices(picked, "n"), fields.choices(picked, "best_of")),
    lacks_usage = stream and not fields.typed(options, "include_usage", "boolean"),
    has_stream_options = body.stream_options ~= nil,
  }
end

---@param reported Reported
---@param usage any
---@return boolean has_output
function M.usage(reported, usage)
  if type(usage) ~= "table" then
    return false
  end
  local total = count(usage, "total_tokens")
  local output = count(usage, "completion_tokens") or count(usage, "output_tokens")
  local input = count(usage, "prompt_tokens") or count(usage, "input_tokens") or (total and total - (output or 0))
  if total and input then
    -- A few providers count reasoning in the total alone.
    output = math.max(output or 0, total - input)
  end
  local details = usage.prompt_tokens_details or usage.input_tokens_details
  reported.input, reported.output = input and math.max(input, 0) or reported.input, output or reported.output
  reported.cached = count(details, "cached_tokens") or count(usage, "prompt_cache_hit_tokens") or reported.cached
  reported.cache_write = count(details, "cache_write_tokens") or reported.cache_write
  return output ~= nil
end

return M
