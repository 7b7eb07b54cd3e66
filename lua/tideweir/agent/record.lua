-- Packs what became of one request, as daemon/activity reads it; spec/vectors/agent.json pins the format.

local char, floor, min = string.char, math.floor, math.min

local DECISIONS = { pass = 0, queue = 1, degrade = 2, refuse = 3, left = 4, would_queue = 5 }
local REASONS = { recursion = 1, non_interactive = 2, tool_call = 3, score = 4, flood_limit = 5 }

---@alias Decision "pass"|"queue"|"degrade"|"refuse"|"left"|"would_queue"

---@class Ticket
---@field route Route
---@field client string
---@field key string? the id of the caller's key
---@field vector number[]
---@field score number
---@field declared Declared
---@field decision Decision
---@field reason Reason?
---@field waited number seconds in the queue
---@field began number
---@field trail string? the name of the caller's trail
---@field place QueuePlace?

---@param number number
---@return integer, integer, integer
local function three_bytes(number)
  local whole = floor(min(number, 2 ^ 24 - 1))
  return floor(whole / 65536), floor(whole / 256) % 256, whole % 256
end

---@param share number
---@return integer
local function percent(share)
  return (floor(share * 100 + 0.5)) -- many tail calls in a row would not compile
end

---@param ticket Ticket
---@param served number seconds that the upstream took
---@return string
return function(ticket, served)
  local v, declared, id = ticket.vector, ticket.declared, ticket.route.id
  local client, key, tool_call_id = ticket.client, ticket.key or "", declared.tool_call_id or ""
  local id1, id2, id3 = three_bytes(id % 2 ^ 24)
  local context1, context2, context3 = three_bytes(declared.context or 0)
  local waited1, waited2, waited3 = three_bytes(ticket.waited * 1000 + 0.5)
  local served1, served2, served3 = three_bytes(served * 1000 + 0.5)
  return char(floor(id / 2 ^ 24), id1, id2, id3, DECISIONS[ticket.decision], REASONS[ticket.reason] or 0,
    percent(ticket.score), percent(v[1]), percent(v[2]), percent(v[3]), percent(v[4]), percent(v[5]), percent(v[6]),
    percent(v[7]), percent(v[8]), percent(v[9]), percent(v[10]), percent(v[11]), percent(v[12]),
    floor(min(declared.depth or 0, 255)), floor(min(declared.retries or 0, 255)), context1, context2, context3,
    waited1, waited2, waited3, served1, served2, served3, #client, #key, #tool_call_id) .. client .. key .. tool_call_id
end
