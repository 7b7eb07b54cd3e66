-- OpenAI's older Completions.

local fields = require("tideweir.llm.fields")
local openai = require("tideweir.llm.api.openai")

local pick = fields.picker("model", "prompt", "max_tokens", "n", "best_of", "stream", "stream_options")

---@type Api
return {
  dialect = require("tideweir.llm.dialect.openai"),
  read = function(body)
    local picked = pick(body)
    local prompt = fields.typed(picked, "prompt", "string", "array")
    local wants = openai.read_completion(body, picked, fields.cap(picked, "max_tokens"))
    -- A list of numbers is one prompt; any other list is a prompt for each item.
    if type(prompt) == "table" and type(prompt[1]) ~= "number" then
      wants.choices = wants.choices * math.max(#prompt, 1)
    end
    return wants
  end,
  paths = { usage = "usage", id = "id", choices = "choices" },
  usage_word = 'usage"',
  text_keys = { "text" },
  usage = openai.usage,
}
