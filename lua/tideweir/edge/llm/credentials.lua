-- Finds the caller's API key, and keeps it from the upstream and from Nginx's logs.

local crypto = require("tideweir.edge.crypto")
local libraries = require("tideweir.edge.libraries")
local memo = require("tideweir.memo")
local request_line = require("tideweir.edge.llm.request_line")

local HEADERS = { "x-api-key", "api-key", "x-goog-api-key", "authorization" }

---@class Credential
---@field hash string of the secret
---@field header string? that holds it
---@field argument string? or else the query's key=…, as it was sent

local M = {}

local bearer_token = memo(function(authorization)
  return authorization:match("^[Bb][Ee][Aa][Rr][Ee][Rr]%s+(%S+)") or ""
end)

local hash = memo(function(secret)
  return libraries.string.to_hex(crypto.sha256(secret))
end)

---@param headers table
---@param name string
---@return string?
local function from_header(headers, name)
  local value = headers[name]
  if type(value) == "table" then
    value = value[1]
  end
  if value and name == "authorization" then
    value = bearer_token(value)
  end
  return value ~= "" and value or nil
end

---@param name string
---@return boolean
local function is_key(name)
  return ngx.unescape_uri(name):lower() == "key"
end

---@param query string
---@return string? the first key in it, still escaped
local function take_from_query(query)
  local first
  local others = ("&" .. query):gsub("&([^&=]*)=([^&]*)", function(name, value)
    if is_key(name) then
      first = first or value
      return ""
    end
  end)
  if first then
    ngx.req.set_uri_args(others:sub(2))
    request_line.blank(is_key)
  end
  return first
end

---@param headers table
---@return Credential?
function M.in_headers(headers)
  for _, name in ipairs(HEADERS) do
    local secret = from_header(headers, name)
    if secret then
      return { hash = hash(secret), header = name }
    end
  end
  return nil
end

---Also takes every key out of the query, before anything can log it.
---@param headers table
---@return Credential?
function M.take(headers)
  local query = ngx.var.args
  local in_query, credential = query and take_from_query(query), M.in_headers(headers)
  if not credential and in_query and in_query ~= "" then
    return { hash = hash(ngx.unescape_uri(in_query)), argument = "key=" .. in_query }
  end
  return credential
end

---Leaves the upstream no key but the one that was checked, and that only if it is to be passed on.
---@param headers table
---@param kept Credential?
function M.pass_on(headers, kept)
  for _, name in ipairs(HEADERS) do
    if kept and name == kept.header then
      if type(headers[name]) == "table" then
        ngx.req.set_header(name, headers[name][1])
      end
    elseif headers[name] and (name ~= "authorization" or from_header(headers, name)) then -- Basic is auth_basic's
      ngx.req.clear_header(name)
    end
  end
  if kept and kept.argument then
    local query = ngx.var.args or ""
    ngx.req.set_uri_args(query .. (query == "" and "" or "&") .. kept.argument)
  end
end

return M
