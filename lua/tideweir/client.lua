-- Says which addresses count as one client: an IPv4 address, or an IPv6 /64. The daemon has the same
-- rule in daemon/client; spec/vectors/client.json pins the two together.

local byte, format, sub = string.byte, string.format, string.sub

local IPV4_MAPPED = string.rep("\0", 10) .. "\255\255"

local M = {}

---@param raw string the peer's address in network order
---@return string address 4 or 16 bytes; empty for a peer with no IP address, as on a Unix socket
---@return string client 4 or 8 bytes; empty likewise
function M.identify(raw)
  if #raw == 4 then
    return raw, raw
  elseif #raw ~= 16 then
    return "", ""
  elseif byte(raw) == 0 and sub(raw, 1, 12) == IPV4_MAPPED then
    local address = sub(raw, 13)
    return address, address
  end
  return raw, sub(raw, 1, 8)
end

---@param client string
---@return string
function M.hex(client)
  local a, b, c, d, e, f, g, h = byte(client, 1, 8)
  local high = d and ((a * 256 + b) * 256 + c) * 256 + d or 0
  if h then
    return format("%08x%08x", high, ((e * 256 + f) * 256 + g) * 256 + h)
  end
  return format("%08x", high)
end

---Returns what a refused client can quote to an admin. It needs no storage: `tideweir why` reads the
---time and the client back out of it.
---@param client string
---@param now number
---@return string
function M.reference(client, now)
  return format("%08x-%s", math.floor(now), M.hex(client))
end

return M
