-- Counts this worker's LLM calls by key, model and type, for the daemon's live profiles.

local MAX_TALLIES, MAX_ENDINGS = 2000, 200
local BAD_REQUEST = { [400] = true, [413] = true, [422] = true }

---@class CallTally
---@field key string
---@field plan string?
---@field group string?
---@field route string
---@field model string
---@field type string
---@field admitted integer
---@field curbed integer
---@field malformed integer
---@field input number estimated tokens of the calls that were admitted or curbed
---@field running integer
---@field oldest number seconds for which the longest-running call has run
---@field ended { input: number, output: number, seconds: number, failed: boolean }[]?

local by_name, list = {}, {} ---@type table<string, CallTally>, CallTally[]
local running = {} ---@type table<Call, number> when each began

local M = {}

---@param call Call
---@return CallTally
local function tally_of(call)
  local account, model = call.account --[[@as Account]], call.ask.model or ""
  local name = account.key .. " " .. call.route .. " " .. call.endpoint.type .. " " .. model
  local tally = by_name[name]
  if not tally then
    tally = {
      key = account.key, plan = account.plan, group = account.group, route = call.route, model = model,
      type = call.endpoint.type, admitted = 0, curbed = 0, malformed = 0, input = 0, running = 0, oldest = 0,
    }
    if #list < MAX_TALLIES then
      by_name[name], list[#list + 1] = tally, tally
    end
  end
  return tally
end

---@param call Call
---@param outcome "admitted"|"curbed"|"malformed"
function M.count(call, outcome)
  if not call.account then
    return
  end
  local tally = tally_of(call)
  tally[outcome] = tally[outcome] + 1
  if outcome ~= "malformed" then
    tally.input = tally.input + call.ask.text + call.ask.other_input
  end
  running[call] = outcome == "admitted" and ngx.now() or nil
end

---@param call Call
---@param usage table its settlement
function M.finish(call, usage)
  local began = running[call]
  if not began then
    return
  end
  running[call] = nil
  local tally = tally_of(call)
  tally.ended, tally.malformed = tally.ended or {}, tally.malformed + (BAD_REQUEST[usage.status] and 1 or 0)
  if #tally.ended < MAX_ENDINGS then
    tally.ended[#tally.ended + 1] = {
      input = usage.input, output = usage.output, seconds = ngx.now() - began,
      failed = usage.status >= 500 or usage.status == 429,
    }
  end
end

---Returns what has happened since the last time, and what is running.
---@return CallTally[]
function M.take()
  for call, began in pairs(running) do
    local tally = tally_of(call)
    tally.running, tally.oldest = tally.running + 1, math.max(tally.oldest, ngx.now() - began)
  end
  local taken = list
  if taken[1] then
    by_name, list = {}, {}
  end
  return taken
end

return M
