-- Finds the caller's API key, and keeps it from the upstream.

local libraries = require("tideweir.edge.libraries")

local HEADERS = { "x-api-key", "api-key", "x-goog-api-key", "authorization" }

local M = {}

---@param headers table
---@param name string
---@return string?
local function from_header(headers, name)
  local value = headers[name]
  if type(value) == "table" then
    value = value[1]
  end
  if value and name == "authorization" then
    return value:match("^[Bb][Ee][Aa][Rr][Ee][Rr] +(%S+)")
  end
  return value ~= "" and value or nil
end

---@param headers table
---@return string? hash of the secret
---@return string? place the header that holds it, or "query"
function M.find(headers)
  local secret, place
  for _, name in ipairs(HEADERS) do
    secret, place = from_header(headers, name), name
    if secret then
      break
    end
  end
  if not secret then
    secret, place = ngx.unescape_uri(ngx.var.arg_key or ""), "query"
  end
  if secret == "" then
    return nil
  end
  local digest = libraries.sha256:new()
  digest:update(secret)
  return libraries.string.to_hex(digest:final()), place
end

---Removes every key from the request but the one that was checked, and that too unless it is to be kept.
---@param headers table
---@param kept string? the place of the key to pass on
function M.strip(headers, kept)
  for _, name in ipairs(HEADERS) do
    if name == kept and type(headers[name]) == "table" then
      ngx.req.set_header(name, headers[name][1])
    elseif name ~= kept and from_header(headers, name) then
      ngx.req.clear_header(name)
    end
  end
  local query = ngx.var.args
  if query then
    local checked = kept == "query" and ngx.var.arg_key
    local others = ("&" .. query):gsub("&([^&=]*)=[^&]*", function(name)
      return ngx.unescape_uri(name):lower() == "key" and "" or nil
    end)
    if #others ~= #query + 1 then
      ngx.req.set_uri_args((others .. (checked and "&key=" .. checked or "")):sub(2))
    end
  end
end

return M
