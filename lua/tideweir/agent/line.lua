-- One route's delay queue, as one worker holds it. The workers agree through their board on who is next and
-- on how many run, without a lock.
--
-- Callers take turns: each request is given the round after its caller's last, and never one that is past.
-- Those with priority go first and have rounds of their own.

local boards = require("tideweir.agent.board")

-- A claim to be next is renewed at each look, so a dead worker's lapses at once.
local CLAIM_SECONDS = 0.25
local CLASS_GAP = 1e12
-- Anyone can ask for priority. So after this many in a row, one without it goes, if it has waited this
-- share of the longest wait.
local PRIORITY_STREAK, OVERDUE = 4, 1 / 12

---@class Place
---@field caller string
---@field priority boolean
---@field lock string? only one request with this name runs at a time
---@field joined number
---@field due number when its delay is over
---@field round number?
---@field ran_at number?
---@field state "waiting"|"running"|"out"|nil

---@class Line
---@field name string
---@field settings AgentSettings
---@field board Board
---@field wake fun(place: Place) called when a place has begun to run, or has been pushed out
---@field waiting Place[]
---@field running table<Place, boolean>
---@field slots_taken integer

local M = {}

---@param name string
---@param settings AgentSettings
---@param board Board
---@param wake fun(place: Place)
---@return Line
function M.new(name, settings, board, wake)
  return { name = name, settings = settings, board = board, wake = wake, waiting = {}, running = {}, slots_taken = 0 }
end

---@param line Line
---@param place Place
---@return string round the key of the round that its class has reached
---@return string last the key of its caller's last round
local function round_keys(line, place)
  local round = line.name .. (place.priority and " first round" or " round")
  return round, round .. " " .. place.caller
end

---Returns how many wait on the whole node.
---@param line Line
---@return number
function M.depth(line)
  return #line.waiting + boards.others(line.board, line.name .. " waiting")
end

---@param line Line
---@param place Place
local function stop_waiting(line, place)
  for i, other in ipairs(line.waiting) do
    if other == place then
      table.remove(line.waiting, i)
      break
    end
  end
  boards.post(line.board, line.name .. " waiting", #line.waiting)
end

---@param line Line
---@param change integer
local function take_slots(line, change)
  line.slots_taken = line.slots_taken + change
  boards.post(line.board, line.name .. " running", line.slots_taken)
end

---Gives up a place, waiting or running. To do so again is harmless.
---@param line Line
---@param place Place
function M.leave(line, place)
  local store = line.board.store
  if place.state == "waiting" then
    stop_waiting(line, place)
    store:incr(select(2, round_keys(line, place)), -1)
  elseif place.state == "running" then
    line.running[place] = nil
    take_slots(line, -1)
    if place.lock then
      store:safe_set(place.lock, nil)
    end
  end
  place.state = "out"
end

---Makes room at the cost of the caller with the most places, so that one caller cannot shut out the rest.
---@param line Line
---@param caller string
---@return boolean
local function push_out(line, caller)
  local counts, most, victim = {}, 0, nil
  for _, place in ipairs(line.waiting) do
    counts[place.caller] = (counts[place.caller] or 0) + 1
    if counts[place.caller] > most then
      most, victim = counts[place.caller], place
    end
  end
  if not victim or most <= (counts[caller] or 0) + 1 then
    return false
  end
  M.leave(line, victim)
  line.wake(victim)
  return true
end

---@param line Line
---@param place Place
---@return boolean joined false if the queue is full
function M.join(line, place)
  local store, settings = line.board.store, line.settings
  if M.depth(line) >= settings.max_waiting and not push_out(line, place.caller) then
    return false
  end
  local round, last = round_keys(line, place)
  local reached, memory = store:get(round) or 0, 2 * settings.max_wait
  place.round, place.state = math.max(store:get(last) or 0, reached) + 1, "waiting"
  store:safe_set(last, place.round, memory)
  store:expire(round, memory)
  line.waiting[#line.waiting + 1] = place
  boards.post(line.board, line.name .. " waiting", #line.waiting)
  return true
end

---@param line Line
---@param now number
---@return Place? first of those that could run now
---@return number? rank
local function first_in_line(line, now)
  local store, waiting, locked = line.board.store, line.waiting, {}
  local streak = store:get(line.name .. " streak") or 0
  local overdue = streak >= PRIORITY_STREAK and now - OVERDUE * line.settings.max_wait or -math.huge
  local first, least = nil, math.huge
  for i = 1, #waiting do
    local place = waiting[i]
    local rank = place.round - (place.priority and CLASS_GAP or place.joined <= overdue and 2 * CLASS_GAP or 0)
    if rank < least and place.due <= now and not locked[place.lock] then
      if place.lock and store:get(place.lock) then
        locked[place.lock] = true
      else
        first, least = place, rank
      end
    end
  end
  return first, first and least
end

---@param line Line
---@return number
local function free_slots(line)
  return line.settings.slots - line.slots_taken - boards.others(line.board, line.name .. " running")
end

---@param line Line
---@param place Place
---@param now number
---@return boolean
local function try_to_run(line, place, now)
  local store = line.board.store
  if free_slots(line) <= 0 then
    return false
  end
  -- Take first and look after: of two workers that race, at least one sees the other and steps back.
  take_slots(line, 1)
  if free_slots(line) < 0 or (place.lock and not store:safe_add(place.lock, true, boards.LEASE)) then
    take_slots(line, -1)
    return false
  end
  stop_waiting(line, place)
  place.state, place.ran_at, line.running[place] = "running", now, true
  local round, streak = round_keys(line, place), line.name .. " streak"
  local memory = 2 * line.settings.max_wait
  store:safe_set(round, math.max(store:get(round) or 0, place.round), memory)
  store:safe_set(streak, place.priority and (store:get(streak) or 0) + 1 or 0, memory)
  line.wake(place)
  return true
end

---Runs this worker's requests for as long as it has the node's next one and there is a slot.
---@param line Line
---@param now number
---@return number next_due when the earliest delay ends, or ended
function M.advance(line, now)
  repeat
    local place, rank = first_in_line(line, now)
    boards.post(line.board, line.name .. " next", rank, CLAIM_SECONDS)
    local _, rival = boards.others(line.board, line.name .. " next")
  until not (place and rank <= rival and try_to_run(line, place, now))
  local next_due = math.huge
  for i = 1, #line.waiting do
    next_due = math.min(next_due, line.waiting[i].due)
  end
  return next_due
end

---Keeps what the worker holds from lapsing.
---@param line Line
function M.renew(line)
  take_slots(line, 0)
  boards.post(line.board, line.name .. " waiting", #line.waiting)
  for place in pairs(line.running) do
    if place.lock then
      line.board.store:expire(place.lock, boards.LEASE)
    end
  end
end

return M
