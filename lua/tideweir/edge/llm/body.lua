-- Reads a request's body, wherever Nginx put it.

local reject = require("tideweir.llm.reject")

local M = {}

---@param size number
---@param limit number
function M.check_size(size, limit)
  if size > limit then
    reject(413, "body_too_large", ("The request body is %.0f bytes; the limit is %.0f."):format(size, limit))
  end
end

---@param method string
---@param headers table
---@return boolean
function M.exists(method, headers)
  local length = tonumber(headers["content-length"])
  if length then
    return length > 0
  elseif ngx.req.http_version() < 2 then
    return headers["transfer-encoding"] ~= nil
  end
  -- HTTP/2 need not announce a body.
  return method == "POST" or method == "PUT" or method == "PATCH" or headers["content-type"] ~= nil
end

---@param headers table
---@return boolean
function M.is_compressed(headers)
  local encoding = headers["content-encoding"]
  return encoding ~= nil and (type(encoding) ~= "string" or encoding:lower() ~= "identity")
end

---@param limit number
---@return string? body nil if it is larger
---@return number size
function M.read_up_to(limit)
  ngx.req.read_body()
  local body = ngx.req.get_body_data()
  local path = not body and ngx.req.get_body_file()
  local size = body and #body or 0
  if path then
    local file = assert(io.open(path, "rb"))
    size = assert(file:seek("end"))
    file:seek("set")
    body = size <= limit and file:read(size) or nil
    file:close()
  end
  return size <= limit and (body or "") or nil, size
end

---@param headers table
---@param limit number
---@return string
function M.read(headers, limit)
  if M.is_compressed(headers) then
    reject(400, "compressed_body", "A compressed request body cannot be metered; send it without Content-Encoding.")
  end
  local body, size = M.read_up_to(limit)
  M.check_size(size, limit)
  return body --[[@as string]]
end

---@param head string
---@param tail string
function M.replace(head, tail)
  ngx.req.init_body(#head + #tail)
  ngx.req.append_body(head)
  ngx.req.append_body(tail)
  ngx.req.finish_body()
end

return M
