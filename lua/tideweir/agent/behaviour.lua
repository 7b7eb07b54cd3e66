-- Follows what a caller does, in a few counters. They fade only while the caller is idle, not while it
-- waits for a reply or in the queue: people pause between requests, and a loop does not.

local abs, exp, max, min = math.abs, math.exp, math.max, math.min

-- Seconds of idleness over which each counter fades to a third. Pages make quick requests too, so a
-- browser's burst fades faster.
local BURST_MEMORY, BROWSER_BURST_MEMORY, SPREAD_MEMORY, HABIT_MEMORY = 1.5, 0.6, 3, 30
-- This much of a wait for the upstream counts as idle, so that a long poll is no loop.
local IDLE_WHILE_SERVED = 1 / 50
-- What is left of a habit after one request that breaks it.
local BROKEN = 0.75
-- Parallel workers arrive a little out of order.
local NEAR = 3
-- While the backend is slow there is no time to wait for a pattern: a script's request that follows its last
-- within AT_ONCE seconds counts this many times.
local AT_ONCE, HASTE = 0.025, 10

---@class Trail all 0 for a new caller
---@field last number when the caller was last busy
---@field requests number
---@field burst number
---@field repeats number
---@field steps number
---@field spread number
---@field crossed number 1 on a change of endpoint, then fading
---@field endpoint number
---@field id number
---@field stride number
---@field latest number the last four resources
---@field second number
---@field third number
---@field fourth number

---@class Visit
---@field resource number a hash of what is asked for
---@field endpoint number a hash of the path without its numbers
---@field id number? the number that picks the resource
---@field bare number the share of a browser's headers that is missing
---@field strained boolean? the backend is slow

local M = {}

---@param count number
---@param from number
---@param to number
---@return number
local function ramp(count, from, to)
  return (max(0, min(1, (count - from) / (to - from))))
end

---@param trail Trail
---@param id number
local function follow_ids(trail, id)
  local stride = id - trail.id
  if stride ~= 0 then
    local in_step = trail.requests > 1 and (abs(stride) <= NEAR or stride == trail.stride)
    trail.steps = in_step and trail.steps + 1 or trail.steps * BROKEN
    trail.id, trail.stride = id, stride
  end
end

---Counters stop a little above full, so that a caller who calms down is soon believed.
---@param trail Trail
---@param visit Visit
---@param now number
function M.observe(trail, visit, now)
  local idle = max(0, now - trail.last)
  local habit, recent = exp(-idle / HABIT_MEMORY), exp(-idle / SPREAD_MEMORY)
  local burst_memory = BROWSER_BURST_MEMORY + (BURST_MEMORY - BROWSER_BURST_MEMORY) * visit.bare
  local weight = visit.strained and visit.bare > 0.5 and idle < AT_ONCE and HASTE or 1
  trail.burst = min(40, trail.burst * exp(-idle / burst_memory) + weight)
  trail.requests = min(20, trail.requests * habit + 1)
  trail.repeats, trail.steps = min(15, trail.repeats) * habit, min(12, trail.steps) * habit
  trail.spread, trail.crossed = min(16, trail.spread) * recent, trail.crossed * recent
  if visit.endpoint ~= trail.endpoint and trail.endpoint ~= 0 then
    trail.crossed = recent
  end

  local resource = visit.resource
  if resource == trail.latest or resource == trail.second or resource == trail.third or resource == trail.fourth then
    trail.repeats = trail.repeats + 1
  else
    trail.repeats, trail.spread = trail.repeats * BROKEN, trail.spread + trail.crossed
    trail.fourth, trail.third, trail.second, trail.latest = trail.third, trail.second, trail.latest, resource
  end
  if visit.id then
    follow_ids(trail, visit.id)
  end
  trail.last, trail.endpoint = now, visit.endpoint
end

---Notes that the caller has been waiting until now.
---@param trail Trail
---@param served number seconds of that wait that the upstream took
---@param now number
function M.waited(trail, served, now)
  trail.last = max(trail.last, now - served * IDLE_WHILE_SERVED)
end

---@param trail Trail
---@param bare number
---@return number burst
---@return number repetition
---@return number sequence
---@return number fan_out
---@return number no_browser
function M.dimensions(trail, bare)
  -- A page fans out by nature, and one bare request says little.
  return ramp(trail.burst, 4, 20), ramp(trail.repeats, 1, 9), ramp(trail.steps, 1, 8),
    ramp(trail.spread, 2, 11) * (1 + bare) / 2, ramp(trail.requests, 0, 10) * bare
end

---@param value string|string[]|nil
---@return string
local function text(value)
  return type(value) == "table" and value[1] or value --[[@as string?]] or ""
end

---Returns the share that is missing of the three things that every browser sends.
---@param headers table
---@return number
function M.bareness(headers)
  local product, language = text(headers["user-agent"]), text(headers["accept-language"])
  local named = product:sub(1, 8) == "Mozilla/" and not product:find("Headless", 1, true)
  local placed = headers["sec-fetch-site"] or headers.referer or headers.origin or headers.cookie
  return ((named and 0 or 1) + (#language > 1 and 0 or 1) + (placed and 0 or 1)) / 3
end

return M
