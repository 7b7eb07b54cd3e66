-- Sends a refusal. It always has a body of its own: under `satisfy any` a bare 401 or 403 could be
-- overruled, and an error_page could turn it into something else.

local clients = require("tideweir.client")
local state = require("tideweir.edge.state")

local LONGEST_WAIT = 366 * 86400

---@class Refusal
---@field status integer
---@field code string
---@field message string
---@field wait number? seconds after which to try again
---@field param string? the field of the request at fault
---@field key string? the id of the caller's key
---@field final boolean? trying again will not help
---@field grant table? the call script's answer, for rate-limit headers

local M = {}

---@return string
function M.client()
  local _, client = clients.identify(ngx.var.binary_remote_addr)
  return client
end

---@param client string? if it is at hand
---@return string
function M.reference(client)
  return clients.reference(client or M.client(), state.now())
end

---@param refusal Refusal
---@param reference string
---@param content_type string
---@param body string
function M.send(refusal, reference, content_type, body)
  local header, wait = ngx.header, refusal.wait
  ngx.status = refusal.status
  header["Content-Type"] = content_type
  header["Content-Length"] = tostring(#body)
  header["Cache-Control"] = "no-store"
  header["X-Tideweir-Reference"] = reference
  if wait then
    header["Retry-After"] = ("%d"):format(math.ceil(math.min(wait, LONGEST_WAIT)))
  end
  ngx.print(body)
end

return M
