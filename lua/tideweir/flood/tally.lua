-- What one worker has taken from clients' buckets, in seconds of debt, and which of it the fleet must hear of.
-- A client that is too slow to reach its limit even on every worker at once is left out.

local MOST_REPORTED = 500

---@class Tally
---@field fresh table<string, number> since the last report
---@field limits table<string, Pace>
---@field pending table<string, number> not reported in this second
---@field busy table<string, boolean> reported in this second
---@field was_busy table<string, boolean> and in the last
---@field since number when this second began
---@field reported number when the last report was made
---@field crowding number raises the threshold while there is too much to report

---@class Taking
---@field key string
---@field seconds number
---@field age number seconds over which they were taken
---@field limit Pace

local M = {}

---@param now number
---@return Tally
function M.new(now)
  return { fresh = {}, limits = {}, pending = {}, busy = {}, was_busy = {}, since = now, reported = now, crowding = 1 }
end

---@param tally Tally
---@param key string
---@param limit Pace
---@param seconds number 0 for a refusal, which only asks how the bucket stands
function M.add(tally, key, limit, seconds)
  tally.fresh[key], tally.limits[key] = (tally.fresh[key] or 0) + seconds, limit
end

---@param tally Tally
---@param workers number in the whole fleet
---@param now number
---@return Taking[]
function M.report(tally, workers, now)
  local takings, threshold, left_out = {}, tally.crowding / (2 * workers), false
  for key, fresh in pairs(tally.fresh) do
    local earlier = tally.pending[key]
    local seconds = fresh + (earlier or 0)
    local due = tally.busy[key] or tally.was_busy[key] or seconds >= threshold or fresh == 0
    if due and #takings < MOST_REPORTED then
      local age = now - (earlier and tally.since or tally.reported)
      takings[#takings + 1] = { key = key, seconds = seconds, age = age, limit = tally.limits[key] }
      tally.busy[key], tally.pending[key] = fresh == 0 or seconds >= threshold / 10 or nil, nil
    else
      tally.pending[key], left_out = seconds, left_out or due
    end
  end
  tally.fresh, tally.limits, tally.reported = {}, {}, now
  tally.crowding = math.max(tally.crowding * (left_out and 2 or 0.95), 1)
  if now - tally.since >= 1 then
    tally.pending, tally.busy, tally.was_busy, tally.since = {}, {}, tally.busy, now
  end
  return takings
end

return M
