-- Notices within a few replies that a route's backend has slowed down.

local SLOW_FACTOR, SLOW_MARGIN, SLOW_IN_A_ROW = 2, 0.02, 2
local LASTS = 2
-- The usual time falls quickly and rises slowly.
local FALL, RISE = 0.1, 0.01

---@alias Strain { usual: number, slow: integer, ends: number }

local M = {}

---@param strain Strain?
---@param served number seconds that a reply took
---@param now number
---@return Strain
function M.note(strain, served, now)
  strain = strain or { usual = served, slow = 0, ends = 0 }
  strain.slow = served > SLOW_FACTOR * strain.usual + SLOW_MARGIN and strain.slow + 1 or 0
  strain.usual = strain.usual + (served - strain.usual) * (served < strain.usual and FALL or RISE)
  if strain.slow >= SLOW_IN_A_ROW then
    strain.ends = now + LASTS
  end
  return strain
end

---@param strain Strain?
---@param now number
---@return boolean
function M.holds(strain, now)
  return strain ~= nil and now < strain.ends
end

return M
