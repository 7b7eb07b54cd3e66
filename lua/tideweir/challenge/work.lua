-- Checks a proof of work, as web/challenge/work.ts makes it: COUNT rising numbers of 8 hexadecimal digits,
-- each of which, appended to the seed, gives a SHA-256 that starts with BITS zero bits. Several easy
-- numbers take a steadier time to find than one hard one.

local DIGITS = 8

local M = { COUNT = 8, BITS = 16 }

---@param hashes Hashes
---@param seed string
---@param proof string
---@return boolean
function M.proves(hashes, seed, proof)
  if #proof ~= M.COUNT * DIGITS or proof:find("[^0-9a-f]") then
    return false
  end
  local last = ""
  for first = 1, #proof, DIGITS do
    local number = proof:sub(first, first + DIGITS - 1)
    local a, b, c, d = hashes.sha256(seed .. number):byte(1, 4)
    if number <= last or ((a * 256 + b) * 256 + c) * 256 + d >= 2 ^ (32 - M.BITS) then
      return false
    end
    last = number
  end
  return true
end

return M
