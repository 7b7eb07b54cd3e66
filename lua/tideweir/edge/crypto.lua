-- Hashes and random values, from Nginx's OpenSSL.
local libraries = require("tideweir.edge.libraries")

local M = {}

---@param text string
---@return string digest 32 bytes
function M.sha256(text)
  local hash = libraries.sha256:new()
  hash:update(text)
  return hash:final()
end

---@param bytes integer
---@return string
function M.random_hex(bytes)
  return libraries.string.to_hex(libraries.random.bytes(bytes))
end

---@type Hashes
M.hashes = {
  sign = function(key, text)
    return libraries.string.to_hex(ngx.hmac_sha1(key, text))
  end,
  sha256 = M.sha256,
}

return M
