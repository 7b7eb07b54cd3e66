-- Gemini's errors. It has no rate-limit headers of its own.

local STATUSES = {
  [400] = "INVALID_ARGUMENT", [401] = "UNAUTHENTICATED", [403] = "PERMISSION_DENIED",
  [413] = "INVALID_ARGUMENT", [429] = "RESOURCE_EXHAUSTED",
}

---@type Dialect
return {
  error = function(refusal, message)
    return { error = { code = refusal.status, message = message, status = STATUSES[refusal.status] or "UNAVAILABLE" } }
  end,
  rate_headers = require("tideweir.llm.dialect.openai").rate_headers,
}
