-- Batches of settlements that wait for Redis: in shared memory, and on disk in case Nginx stops. A batch stays
-- until Redis has answered for it, so a worker that dies loses none; Redis ignores one that comes twice.

local disk = require("tideweir.edge.disk")
local faults = require("tideweir.edge.faults")
local script = require("tideweir.edge.llm.script")

local FILE = "settlements"
local BYTES_AT_ONCE, BATCHES_AT_ONCE = 2 ^ 17, 200
-- This part of the dict is kept for the calls that are running when the rest is full.
local RESERVE = 0.25

-- Batches are under their numbers. "last" is the latest given out, "taken" the latest that the sender has
-- looked for, and "sent" the latest that is done with.
local dict = ngx.shared.tideweir_spool

local M = {}

---@param name "last"|"taken"|"sent"
---@return integer
local function number(name)
  return dict:get(name) --[[@as integer?]] or 0
end

---@param batch string
---@return boolean fitted
local function enqueue(batch)
  local place = dict:incr("last", 1)
  if not (place and dict:safe_set(tostring(place), batch)) then
    return false
  elseif place <= number("taken") then -- the sender has been past it meanwhile
    dict:delete(tostring(place))
    return enqueue(batch)
  end
  return true
end

---Sets up an empty dict, with what an earlier Nginx left on disk.
function M.prepare()
  dict:safe_add("taken", 0)
  dict:safe_add("sent", 0)
  if dict:safe_add("last", 0) then
    for batch in disk.intact_lines(FILE) do
      M.add(batch, true)
    end
  end
end

---@param batch string
---@param on_disk boolean?
function M.add(batch, on_disk)
  if not enqueue(batch) then
    faults.report("tideweir_spool is full, so some calls are charged by estimate or never; enlarge it in sizes.conf")
  elseif not on_disk then
    disk.append(FILE, batch)
  end
end

---@return boolean
function M.has_room()
  return dict:free_space() > RESERVE * dict:capacity()
end

---@return boolean
function M.is_empty()
  return number("sent") >= number("last")
end

---@param ... string batches
---@return boolean applied
function M.send(...)
  local fault = script.run("settle_batches", ...)
  if fault and fault ~= "" then
    faults.report("Redis could not apply a settlement", fault)
  end
  return fault and true or false
end

---One worker does.
function M.drain()
  while not M.is_empty() and script.available() and not ngx.worker.exiting() do
    local first, batches, bytes = number("sent") + 1, {}, 0
    local last = first - 1
    while last < number("last") and bytes < BYTES_AT_ONCE and #batches < BATCHES_AT_ONCE do
      last = last + 1
      dict:safe_set("taken", math.max(last, number("taken")))
      local batch = dict:get(tostring(last))
      batches[#batches + 1], bytes = batch, bytes + #(batch or "")
    end
    if not M.send(unpack(batches)) then
      return
    end
    for place = first, last do
      dict:delete(tostring(place))
    end
    dict:safe_set("sent", math.max(last, number("sent")))
    if M.is_empty() then
      disk.remove(FILE)
    end
  end
end

return M
