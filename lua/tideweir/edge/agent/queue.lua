-- Makes a request wait its turn in its route's line.

local activity = require("tideweir.edge.activity")
local boards = require("tideweir.agent.board")
local faults = require("tideweir.edge.faults")
local flood = require("tideweir.edge.flood")
local hang_up = require("tideweir.edge.agent.hang_up")
local lines = require("tideweir.agent.line")
local semaphore = require("ngx.semaphore")
local state = require("tideweir.edge.state")

local now = ngx.now

-- Workers cannot wake each other, so one with a request that is due looks this often.
local LOOK_SECONDS, REST_SECONDS, RENEW_SECONDS = 0.002, 0.1, 0.5
-- A timer's memory is freed only when it ends.
local TIMER_SECONDS = 5

---@class QueuePlace: Place
---@field line Line?
---@field signal table?
---@field depth number? the most that were seen waiting on the node

local board ---@type Board
local by_route = {} ---@type table<string, Line>
local tending, renewed_at = false, 0

local M = {}

---@param place Place
local function wake(place)
  (place --[[@as QueuePlace]]).signal:post()
end

local function renew_if_due()
  if math.abs(now() - renewed_at) >= RENEW_SECONDS then
    renewed_at = now()
    boards.sit(board)
    for _, line in pairs(by_route) do
      lines.renew(line)
    end
  end
end

---@return number? pause seconds until the next look; nil if nothing waits or runs
local function look()
  renew_if_due()
  local pause
  for name, line in pairs(by_route) do
    local next_due = lines.advance(line, now())
    if line.waiting[1] or line.slots_taken > 0 then
      pause = math.max(LOOK_SECONDS, math.min(pause or REST_SECONDS, next_due - now()))
    else
      by_route[name] = nil
    end
  end
  return pause
end

---Sleeps rather than setting timers, which a reload would cancel while this worker's requests still wait.
local function tend()
  local ends, pause = now() + TIMER_SECONDS, 0 ---@type number, number?
  while pause and now() < ends do
    local ok, result = pcall(look)
    if not ok then
      faults.report("tending the agent queue failed", result)
    end
    pause = not ok and REST_SECONDS or result
    activity.flush_if_leaving()
    ngx.sleep(pause or LOOK_SECONDS)
  end
  tending = next(by_route) ~= nil and ngx.timer.at(0, tend) ~= nil
end

---@param place QueuePlace
---@param deadline number
---@return "run"|"full"|"late"|"left"|"off"
local function await_turn(place, deadline)
  local line = place.line --[[@as Line]]
  while place.state == "waiting" do
    if hang_up.happened() then
      return "left"
    elseif state.off then
      return "off"
    elseif now() >= deadline then
      return "late"
    end
    place.signal:wait(math.max(0.001, math.min(1, deadline - now())))
    local route = flood.route()
    if route and route.name == line.name and route.agent then
      line.settings = route.agent
    end
  end
  place.depth = math.max(place.depth, lines.depth(line))
  return place.state ~= "running" and "full" or hang_up.happened() and "left" or "run"
end

---The place must be given to leave when its request ends, however that happens.
---@param route Route
---@param place QueuePlace
---@return "run"|"full"|"late"|"left"|"off"
function M.wait(route, place)
  board = board or boards.new(ngx.shared.tideweir_queues --[[@as BoardStore]], ngx.worker.pid())
  renew_if_due()
  local line = by_route[route.name] or lines.new(route.name, route.agent, board, wake)
  by_route[route.name], line.settings = line, route.agent
  tending = tending or assert(ngx.timer.at(0, tend)) ~= nil
  place.line, place.signal, place.depth = line, assert(semaphore.new()), lines.depth(line)
  if not lines.join(line, place) then
    return "full"
  end
  hang_up.watch(true)
  local ending = await_turn(place, place.joined + route.agent.max_wait)
  hang_up.watch(false)
  if ending ~= "run" then
    M.leave(place)
  end
  return ending
end

---@param place QueuePlace
function M.leave(place)
  local ran = place.state == "running"
  if place.state then
    lines.leave(place.line, place)
  end
  if ran then
    lines.advance(place.line, now())
  end
end

return M
