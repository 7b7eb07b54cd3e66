-- Gemini's generateContent and embedContent. The model is in the path.

local fields = require("tideweir.llm.fields")

local count = fields.count
local pick = fields.picker("contents", "generationConfig|generation_config", "tools")
local pick_config = fields.picker("maxOutputTokens|max_output_tokens", "candidateCount|candidate_count")

---@type Api
return {
  dialect = require("tideweir.llm.dialect.gemini"),
  read = function(body, endpoint)
    if endpoint.embeds then
      return { cap = 0 }
    end
    local picked = pick(body)
    fields.required(picked, "contents", "array", "object")
    local config = pick_config(fields.typed(picked, "generationConfig", "object") or {})
    local wants = {
      cap = fields.cap(config, "maxOutputTokens"), choices = fields.choices(config, "candidateCount"),
      stream = endpoint.stream and "array",
    }
    for _, tool in ipairs(fields.typed(picked, "tools", "array", "object") or {}) do
      local declared = type(tool) == "table" and (tool.functionDeclarations or tool.function_declarations)
      wants.hosted_tools = wants.hosted_tools or not declared
    end
    return wants
  end,
  paths = { usageMetadata = "usage", responseId = "id" },
  usage_word = 'usageMetadata"',
  text_keys = { "text" },
  usage = function(reported, usage)
    local prompt, candidates = count(usage, "promptTokenCount"), count(usage, "candidatesTokenCount")
    local thoughts = count(usage, "thoughtsTokenCount")
    if not (prompt or candidates or thoughts) then
      return false
    end
    -- A count of zero is left out.
    reported.input = prompt and prompt + (count(usage, "toolUsePromptTokenCount") or 0) or reported.input
    reported.cached = count(usage, "cachedContentTokenCount") or reported.cached
    reported.output = math.max((candidates or 0) + (thoughts or 0), reported.output or 0)
    return candidates ~= nil or reported.output == 0
  end,
}
