-- Ollama's own API.

local fields = require("tideweir.llm.fields")

local pick = fields.picker("model", "stream", "options", "messages", "prompt")
local pick_options = fields.picker("num_predict")

---@param json string?
---@return number?
local function count(json)
  return fields.count({ value = json and tonumber(json) }, "value")
end

---@type Api
return {
  dialect = require("tideweir.llm.dialect.ollama"),
  read = function(body, endpoint)
    local picked = pick(body)
    if endpoint.embeds then
      return { model = picked.model, cap = 0 }
    end
    fields.typed(picked, "messages", "array")
    fields.typed(picked, "prompt", "string")
    local options = pick_options(fields.typed(picked, "options", "object") or {})
    local uncapped = type(options.num_predict) == "number" and options.num_predict < 0
    return {
      model = picked.model, stream = fields.typed(picked, "stream", "boolean") ~= false,
      cap = not uncapped and fields.cap(options, "num_predict") or nil,
    }
  end,
  paths = { prompt_eval_count = "input", eval_count = "output", done = "done" },
  usage_word = 'done"',
  text_keys = { "content", "response", "thinking" },
  usage = function(reported, _, found)
    if not (found.input or (found.done or ""):find("true")) then
      return false
    end
    -- A count of zero is left out.
    reported.input, reported.output = count(found.input) or 0, count(found.output) or 0
    return true
  end,
}
