-- Ollama's errors. It has no rate-limit headers of its own.

---@type Dialect
return {
  error = function(_, message)
    return { error = message }
  end,
  rate_headers = require("tideweir.llm.dialect.openai").rate_headers,
}
