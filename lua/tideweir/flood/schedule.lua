-- Reads a route's limit for a moment out of its schedule, so that periods and promos start and end on
-- time with no word from the daemon.

local DAY = 86400
-- The newcomers' bucket holds enough for a page and its assets.
local NEWCOMER_WINDOW = 2

---@class Pace
---@field interval number seconds between tokens
---@field window number seconds that a full bucket is worth
---@field bucket string
---@field fleet boolean? all nodes count together

---@class Limit: Pace
---@field from number
---@field ends number
---@field newcomers Pace? shared by the clients with no history, in defence

local M = {}

---@param route Route
---@param now number
---@return Limit
local function look_up(route, now)
  local steps, shift = route.steps, 0
  if now >= route.ends or now < steps[1].from then
    steps, shift = route.daily, (math.floor((now - route.ends) / DAY) + 1) * DAY
  end
  local i = #steps
  while i > 1 and steps[i].from + shift > now do
    i = i - 1
  end
  local step, following = steps[i], steps[i + 1]
  local ends = (following and following.from or route.ends) + shift
  if now < route.steps[1].from then
    ends = math.min(ends, route.steps[1].from)
  end
  return {
    from = step.from + shift, ends = ends,
    interval = 1 / step.rate, window = step.burst / step.rate, bucket = step.bucket, fleet = true,
    newcomers = step.newcomers and {
      interval = 1 / step.newcomers, window = math.max(NEWCOMER_WINDOW, 1 / step.newcomers), bucket = route.marks[0],
    },
  }
end

---@param route Route
---@param now number
---@return Limit
function M.limit(route, now)
  local limit = route.limit
  if not limit or now >= limit.ends or now < limit.from then
    limit = look_up(route, now)
    route.limit = limit
  end
  return limit
end

return M
