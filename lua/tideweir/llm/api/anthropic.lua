-- Anthropic Messages.

local fields = require("tideweir.llm.fields")

local count = fields.count
local pick = fields.picker("model", "messages", "max_tokens", "stream", "tools")

---@type Api
return {
  dialect = require("tideweir.llm.dialect.anthropic"),
  read = function(body)
    local picked = pick(body)
    fields.required(picked, "messages", "array")
    local wants = {
      model = picked.model, stream = fields.typed(picked, "stream", "boolean"),
      -- Here 0 is a real cap: it warms the cache and generates nothing.
      cap = fields.cap(picked, "max_tokens") or picked.max_tokens,
    }
    for _, tool in ipairs(fields.typed(picked, "tools", "array") or {}) do
      wants.hosted_tools = wants.hosted_tools or (type(tool) == "table" and not tool.input_schema)
    end
    return wants
  end,
  paths = { usage = "usage", id = "id", message = { usage = "usage", id = "id" } },
  usage_word = 'usage"',
  text_keys = { "text", "partial_json", "thinking" },
  usage = function(reported, usage)
    local output = count(usage, "output_tokens")
    reported.uncached = count(usage, "input_tokens") or reported.uncached
    reported.cached = count(usage, "cache_read_input_tokens") or reported.cached
    reported.cache_write = count(usage, "cache_creation_input_tokens") or reported.cache_write
    reported.input = reported.uncached and reported.uncached + (reported.cached or 0) + (reported.cache_write or 0)
    reported.output = output or reported.output
    return output ~= nil
  end,
  error_event = "error",
}
