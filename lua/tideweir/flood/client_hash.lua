-- Spreads clients evenly below 2^31 - 1, as daemon/client/hash.go does, in arithmetic that a double does exactly.

local byte = string.byte

local RANGE = 2147483647

---@param client string 4 or 8 bytes
---@param salt number
---@return number
return function(client, salt)
  local a, b, c, d, e, f, g, h = byte(client, 1, 8)
  local high = ((a * 256 + b) * 256 + c) * 256 + d
  local low = h and ((e * 256 + f) * 256 + g) * 256 + h or 0
  local hash = (high * 741457 + low * 524309 + salt) % RANGE
  hash = hash * (hash % 1048573 + 741457) % RANGE
  return hash * (hash % 1048573 + 741457) % RANGE
end
