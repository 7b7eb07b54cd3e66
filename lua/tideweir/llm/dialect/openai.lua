-- OpenAI's errors and rate-limit headers.

local null = require("cjson.safe").null

---@param millis number
---@return string # such as 250ms, 12s or 6m0s
local function duration(millis)
  if millis < 1000 then
    return ("%dms"):format(millis)
  end
  local seconds = math.ceil(millis / 1000)
  if seconds < 60 then
    return ("%ds"):format(seconds)
  elseif seconds < 3600 then
    return ("%dm%ds"):format(math.floor(seconds / 60), seconds % 60)
  end
  return ("%dh%dm%ds"):format(math.floor(seconds / 3600), math.floor(seconds / 60) % 60, seconds % 60)
end

---@param header table
---@param measure string
---@param window number[]? its limit, what remains, and the milliseconds until all of it is back
local function describe(header, measure, window)
  if window then
    header["x-ratelimit-limit-" .. measure] = ("%d"):format(window[1])
    header["x-ratelimit-remaining-" .. measure] = ("%d"):format(window[2])
    header["x-ratelimit-reset-" .. measure] = duration(window[3])
  end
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
    describe(header, "requests", grant.requests)
    describe(header, "tokens", grant.tokens)
  end,
}
