-- Copies on disk of what a node must have when it starts without Redis. Each has two files, written in turn: a
-- serial number, the lines, a mark that they are whole, then any later lines. So a copy that is cut short leaves
-- the one before it, with no rename, which on some file systems waits for the disk.

local disk = require("tideweir.edge.disk")
local faults = require("tideweir.edge.faults")

local WHOLE = "whole"

-- "kept NAME" is the highest serial number so far, with the side (1 or 2) of the whole copy as its flags.
-- "keeping NAME" says that the other side is being written, and has every line so far.
local shared = ngx.shared.tideweir_state

local M = {}

---@param name string
---@return integer serial
---@return string whole the file with the whole copy
---@return string other
---@return integer other_side
local function files(name)
  local serial, side = shared:get("kept " .. name)
  local other = side == 1 and 2 or 1
  return serial --[[@as integer?]] or 0, name .. "." .. 3 - other, name .. "." .. other, other
end

---@param name string
function M.begin(name)
  local serial, _, other = files(name)
  disk.remove_slowly(other)
  shared:safe_set("keeping " .. name, disk.append(other, tostring(serial + 1)))
end

---Adds a line to the copy that is being written, if there is one.
---@param name string
---@param text string
function M.write(name, text)
  if shared:get("keeping " .. name) and not disk.append((select(3, files(name))), text) then
    shared:safe_set("keeping " .. name, false)
  end
end

---Adds a line to the whole copy, and to the one that will replace it.
---@param name string
---@param text string
function M.amend(name, text)
  if select(2, shared:get("kept " .. name)) then
    disk.append((select(2, files(name))), text)
  end
  M.write(name, text)
end

---@param name string
---@return boolean whole
function M.finish(name)
  M.write(name, WHOLE)
  local whole = shared:get("keeping " .. name) == true
  if whole then
    local serial, _, _, side = files(name)
    shared:safe_set("kept " .. name, serial + 1, 0, side)
    shared:safe_set("keeping " .. name, false)
  end
  return whole
end

---Raises what is wrong with a file, unless it was only cut short.
---@param file string
---@return boolean whole
local function check(file)
  for text, problem in disk.lines(file) do
    if text == WHOLE then
      return true
    elseif not text then
      error(problem, 0)
    end
  end
  return false
end

---@param file string
---@param use fun(lines: fun(): string?)
---@return boolean used
local function read(file, use)
  if not check(file) then
    return false
  end
  local lines = disk.intact_lines(file)
  lines() -- the serial number
  use(function()
    local text = lines()
    if text == WHOLE then
      return lines()
    end
    return text
  end)
  return true
end

---@param name string
---@return boolean
function M.is_restored(name)
  return shared:get("kept " .. name) ~= nil
end

---Hands the newest whole copy to `use`, or the other if that raises an error.
---@param name string
---@param use fun(lines: fun(): string?)
function M.restore(name, use)
  local ranks, highest = {}, 0
  for side = 1, 2 do
    local serial = disk.lines(name .. "." .. side)()
    highest = math.max(highest, tonumber(serial) or 0)
    ranks[side] = serial == false and math.huge or tonumber(serial) or 0 -- first if unreadable, to be reported
  end
  shared:safe_set("kept " .. name, highest)
  shared:safe_set("keeping " .. name, false)
  for _, side in ipairs(ranks[1] >= ranks[2] and { 1, 2 } or { 2, 1 }) do
    local ok, result = pcall(read, name .. "." .. side, use)
    if ok and result then
      shared:safe_set("kept " .. name, highest, 0, side)
      return
    elseif not ok then
      faults.report("the file " .. name .. "." .. side .. " in the state folder is not used", result)
    end
  end
end

return M
