-- OpenAI's errors and rate-limit headers.

local null = require("cjson.safe").null

---@param millis number
---@return string # such as 250ms, 12s or 6m0s
local function duration(millis)
  if millis < 1000 then
    return ("%.0fms"):format(millis)
  end
  local seconds = math.ceil(millis / 1000)
  local hours, minutes = math.floor(seconds / 3600), math.floor(seconds / 60) % 60
  return (hours > 0 and hours .. "h" or "") .. (seconds >= 60 and minutes .. "m" or "") .. seconds % 60 .. "s"
end

---@type Dialect
return {
  error = function(refusal, message)
    local kind, code = "invalid_request_error", refusal.code
    if refusal.code == "money" then
      kind, code = "insufficient_quota", "insufficient_quota"
    elseif refusal.status == 429 then
      kind, code = refusal.code == "tokens" and "tokens" or "requests", "rate_limit_exceeded"
    elseif refusal.status == 401 then
      code = "invalid_api_key"
    elseif refusal.status >= 500 then
      kind = "server_error"
    end
    return { error = { message = message, type = kind, param = refusal.param or null, code = code } }
  end,
  rate_headers = function(header, grant)
    for _, measure in ipairs({ "requests", "tokens" }) do
      local window = grant[measure]
      if window then
        header["x-ratelimit-limit-" .. measure] = ("%.0f"):format(window[1])
        header["x-ratelimit-remaining-" .. measure] = ("%.0f"):format(window[2])
        header["x-ratelimit-reset-" .. measure] = duration(window[3])
      end
    end
  end,
}
