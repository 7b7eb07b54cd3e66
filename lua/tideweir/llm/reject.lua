-- Ends the reading of a request with a refusal, from any depth.

---@param status integer
---@param code string
---@param message string
---@param param string?
return function(status, code, message, param)
  error({ status = status, code = code, message = message, param = param, final = true })
end
