-- OpenAI Chat Completions, as also served by Azure, vLLM, DeepSeek, DashScope and others.

local fields = require("tideweir.llm.fields")
local openai = require("tideweir.llm.api.openai")

local pick = fields.picker("model", "messages", "max_tokens", "max_completion_tokens", "n", "best_of",
  "stream", "stream_options", "web_search_options")

---@type Api
return {
  dialect = require("tideweir.llm.dialect.openai"),
  read = function(body)
    local picked = pick(body)
    fields.required(picked, "messages", "array")
    local wants = openai.read_completion(body, picked, fields.cap(picked, "max_tokens", "max_completion_tokens"))
    wants.hosted_tools = picked.web_search_options ~= nil
    return wants
  end,
  paths = { usage = "usage", id = "id", choices = "choices" },
  usage_word = 'usage"',
  text_keys = { "content", "arguments", "reasoning_content", "reasoning", "refusal", "transcript" },
  usage = openai.usage,
}
