-- Any other upstream. Nothing is reserved; the call is charged what X-Actual-Tokens, or a usage object in
-- OpenAI's shape, reports, or else for the text that it streams.

local fields = require("tideweir.llm.fields")
local openai = require("tideweir.llm.api.openai")

local pick = fields.picker("model")

---@type Api
return {
  dialect = require("tideweir.llm.dialect.openai"),
  read = function(body)
    return { model = pick(body).model }
  end,
  paths = { usage = "usage", id = "id" },
  usage_word = 'usage"',
  text_keys = { "content", "text" },
  usage = openai.usage,
}
