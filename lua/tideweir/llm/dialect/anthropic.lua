-- Anthropic's errors and rate-limit headers.

local openai = require("tideweir.llm.dialect.openai")

local TYPES = {
  [400] = "invalid_request_error", [401] = "authentication_error", [403] = "permission_error",
  [413] = "request_too_large", [429] = "rate_limit_error",
}

---@type Dialect
return {
  error = function(refusal, message)
    return { type = "error", error = { type = TYPES[refusal.status] or "api_error", message = message } }
  end,
  rate_headers = function(header, grant, now)
    openai.rate_headers(header, grant, now)
    for _, measure in ipairs({ "requests", "tokens" }) do
      local window, name = grant[measure], "anthropic-ratelimit-" .. measure
      if window then
        header[name .. "-limit"] = ("%.0f"):format(window[1])
        header[name .. "-remaining"] = ("%.0f"):format(window[2])
        header[name .. "-reset"] = os.date("!%Y-%m-%dT%H:%M:%SZ", math.ceil(now + window[3] / 1000))
      end
    end
  end,
}
