-- Files of lines in the workers' own folder. Each line has a format and a checksum, and is added in one write,
-- so several workers can add to a file. Nothing waits for the disk: after a power cut the checksums tell.

local faults = require("tideweir.edge.faults")
local ffi = require("ffi")
local pace = require("tideweir.edge.pace")
local state_folder = require("tideweir.edge.state_folder")

ffi.cdef("int truncate(const char *path, long length);")

local FORMAT = "1"
local BYTES_FREED_AT_ONCE = 2 ^ 20

local M = {}

---@param text string
---@return string
local function checksum(text)
  return ("%08x"):format(ngx.crc32_long(text))
end

---@param name string
---@param mode openmode
---@return file*? file
---@return string? err
local function open(name, mode)
  local path, err = state_folder.path(name)
  if not path then
    return nil, err
  end
  return io.open(path, mode)
end

---@param name string
---@param text string with no line break
---@return boolean written
function M.append(name, text)
  local file, err = open(name, "ab")
  local ok
  if file then
    file:setvbuf("no")
    -- The break comes first, to end a line that a crash has left unfinished.
    ok, err = file:write("\n" .. FORMAT .. " " .. checksum(text) .. " " .. text)
    file:close()
  end
  if not ok then
    faults.report("nothing can be kept on disk, so this node cannot start without Redis", err)
  end
  return ok and true or false
end

---Gives each line's text, or false and what is wrong with it. A missing file has none.
---@param name string
---@return fun(): string|false|nil, string?
function M.lines(name)
  local file = open(name, "rb")
  return function()
    if not file then
      return nil
    end
    local line = file:read("*l")
    if line == "" then
      line = file:read("*l")
    end
    if not line then
      file:close()
      file = nil
      return nil
    end
    local format, sum, from = line:match("^(%d+) (%x+) ()")
    if format and format ~= FORMAT then
      return false, "it has format " .. format .. ", and this bundle reads format " .. FORMAT
    end
    local text = format and line:sub(from)
    return text and checksum(text) == sum and text or false, "it is damaged"
  end
end

---Gives the lines that can be read, and reports the others.
---@param name string
---@return fun(): string?
function M.intact_lines(name)
  local lines = M.lines(name)
  return function()
    for text, problem in lines do
      if text then
        return text
      end
      faults.report("a part of the file " .. name .. " in the state folder is not used", problem)
    end
  end
end

---@param name string
function M.remove(name)
  os.remove(state_folder.path(name) or "")
end

---Removes a file that nobody else writes, a piece at a time: freeing a large one at once would stall the worker.
---@param name string
function M.remove_slowly(name)
  local file, give_way = open(name, "rb"), pace.new()
  if file then
    local size = file:seek("end")
    file:close()
    for length = size - BYTES_FREED_AT_ONCE, 0, -BYTES_FREED_AT_ONCE do
      ffi.C.truncate(state_folder.path(name), length)
      give_way()
    end
    M.remove(name)
  end
end

return M
