-- Signed, expiring tickets, which any node can check and none has to store. A challenge is one, and so is a pass.
-- A ticket is its expiry, its id and a signature, in hexadecimal.

local format, sub = string.format, string.sub

---@class Hashes
---@field sign fun(key: string, text: string): string an HMAC, as 40 hexadecimal digits
---@field sha256 fun(text: string): string 32 bytes

local M = {}

M.LENGTH = 64

---@param hashes Hashes
---@param keys string[] the first signs
---@param terms string what the ticket is for and who holds it; it is signed, but not carried
---@param id string 16 hexadecimal digits
---@param expires number
---@return string
function M.issue(hashes, keys, terms, id, expires)
  local body = format("%08x", math.floor(expires)) .. id
  return body .. hashes.sign(keys[1], body .. terms)
end

---@param ticket string
---@return string
function M.id(ticket)
  return sub(ticket, 9, 24)
end

---@param ticket string
---@return string
function M.signature(ticket)
  return sub(ticket, 25, M.LENGTH)
end

---@param hashes Hashes
---@param keys string[]
---@param terms string
---@param ticket string
---@param now number
---@return boolean
function M.valid(hashes, keys, terms, ticket, now)
  if #ticket ~= M.LENGTH or ticket:find("[^0-9a-f]") or tonumber(sub(ticket, 1, 8), 16) <= now then
    return false
  end
  local signed, signature = sub(ticket, 1, 24) .. terms, M.signature(ticket)
  for _, key in ipairs(keys) do
    -- Strings are interned, so how long this takes does not tell how much of a guess was right.
    if hashes.sign(key, signed) == signature then
      return true
    end
  end
  return false
end

return M
