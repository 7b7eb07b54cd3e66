-- Lets a node's workers see each other's numbers. Each takes a seat and writes only there, and all that it
-- writes expires, so a worker that dies holds nothing for long.

local M = {}

---Seconds for which a seat, and what is posted from it, lasts unless it is renewed.
M.LEASE = 3

---@class BoardStore: Counters
---@field get fun(self: BoardStore, key: string): any
---@field safe_set fun(self: BoardStore, key: string, value: any, ttl: number?): boolean
---@field safe_add fun(self: BoardStore, key: string, value: any, ttl: number?): boolean

---@class Board
---@field store BoardStore
---@field worker number
---@field seat integer?

---@param store BoardStore
---@param worker number unlike that of any other worker, old ones after a reload included
---@return Board
function M.new(store, worker)
  return { store = store, worker = worker }
end

---@param name string
---@param seat integer
---@return string
local function key(name, seat)
  return ("%d %s"):format(seat, name)
end

---Renews the worker's seat, or takes the first free one.
---@param board Board
function M.sit(board)
  local store = board.store
  if board.seat and store:get(key("seat", board.seat)) == board.worker then
    return store:expire(key("seat", board.seat), M.LEASE)
  end
  local seat = 1
  while not store:safe_add(key("seat", seat), board.worker, M.LEASE) and store:get(key("seat", seat)) do
    seat = seat + 1
  end
  board.seat = seat
  for _ = (store:get("seats") or 0) + 1, seat do
    store:incr("seats", 1, 0)
  end
end

---@param board Board
---@param name string
---@param number number?
---@param seconds number?
function M.post(board, name, number, seconds)
  board.store:safe_set(key(name, board.seat), number, seconds or M.LEASE)
end

---Reads what the other workers have posted under a name.
---@param board Board
---@param name string
---@return number sum
---@return number least
function M.others(board, name)
  local sum, least = 0, math.huge
  for seat = 1, board.store:get("seats") or 0 do
    local number = seat ~= board.seat and board.store:get(key(name, seat))
    if number then
      sum, least = sum + number, math.min(least, number)
    end
  end
  return sum, least
end

return M
