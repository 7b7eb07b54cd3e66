-- Anthropic's errors and rate-limit headers.

local openai = require("tideweir.llm.dialect.openai")

local TYPES = {
  [400] = "invalid_request_error", [401] = "authentication_error", [403] = "permission_error",
  [413] = "request_too_large", [429] = "rate_limit_error",
}

---@param header table
---@param name string
---@param window number[]?
---@param now number
local function describe(header, name, window, now)
  if window then
    header[name .. "-limit"] = ("%d"):format(window[1])
    header[name .. "-remaining"] = ("%d"):format(window[2])
    header[name .. "-reset"] = os.date("!%Y-%m-%dT%H:%M:%SZ", math.ceil(now + window[3] / 1000))
  end
end

---@type Dialect
return {
  error = function(refusal, message)
    return { type = "error", error = { type = TYPES[refusal.status] or "api_error", message = message } }
  end,
  rate_headers = function(header, grant, now)
    openai.rate_headers(header, grant, now)
    describe(header, "anthropic-ratelimit-requests", grant.requests, now)
    describe(header, "anthropic-ratelimit-tokens", grant.tokens, now)
  end,
}
