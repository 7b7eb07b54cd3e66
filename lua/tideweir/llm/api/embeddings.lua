-- OpenAI Embeddings.

local fields = require("tideweir.llm.fields")
local openai = require("tideweir.llm.api.openai")

local pick = fields.picker("model", "input")

---@type Api
return {
  dialect = require("tideweir.llm.dialect.openai"),
  read = function(body)
    local picked = pick(body)
    fields.typed(picked, "input", "string", "array")
    return { model = picked.model, cap = 0 }
  end,
  paths = { usage = "usage", id = "id" },
  usage_word = 'usage"',
  text_keys = { "text" },
  usage = openai.usage,
}
