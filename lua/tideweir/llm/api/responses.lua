-- OpenAI Responses.

local dialect = require("tideweir.llm.dialect.openai")
local fields = require("tideweir.llm.fields")
local openai = require("tideweir.llm.api.openai")

local pick = fields.picker("model", "input", "max_output_tokens", "stream", "background", "tools")

---@type Api
return {
  dialect = dialect,
  read = function(body)
    local picked = pick(body)
    fields.typed(picked, "input", "string", "array")
    local wants = {
      model = picked.model, cap = fields.cap(picked, "max_output_tokens"),
      stream = fields.typed(picked, "stream", "boolean"),
      flat = fields.typed(picked, "background", "boolean") and "background" or nil,
    }
    for _, tool in ipairs(fields.typed(picked, "tools", "array") or {}) do
      local kind = type(tool) == "table" and tool.type
      wants.hosted_tools = wants.hosted_tools or (kind ~= "function" and kind ~= "custom")
      wants.surcharge = wants.surcharge or (kind == "image_generation" and "images" or nil)
    end
    return wants
  end,
  paths = { usage = "usage", id = "id", response = { usage = "usage", id = "id" } },
  usage_word = 'usage"',
  text_keys = { "delta" },
  plain_text_keys = { "text", "arguments" },
  usage = openai.usage,
  error_event = "error",
  -- The API's own error event is flat, but the SDKs raise only on an `error` member.
  stream_error = function(refusal, message)
    local event = dialect.error(refusal, message)
    event.type, event.code, event.message, event.param = "error", event.error.code, message, event.error.param
    return event
  end,
}
