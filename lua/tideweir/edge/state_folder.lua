-- A folder in which the workers, and nobody else, can keep files. Lua cannot learn which user they will become,
-- so the master makes a folder that anyone may write inside one that only it may enter, and opens the inner one.
-- The workers inherit the descriptor, and reach the folder through it.

local ffi = require("ffi")
local outer = require("tideweir.settings").off_switch:gsub("off$", "state")

ffi.cdef([[
int tideweir_mkdir(const char *path, unsigned int mode) asm("mkdir");
int tideweir_chmod(const char *path, unsigned int mode) asm("chmod");
int tideweir_fileno(void *file) asm("fileno");
]])

---@param folder string
---@param mode string in octal
---@return boolean
local function make(folder, mode)
  ffi.C.tideweir_mkdir(folder, tonumber("700", 8))
  return ffi.C.tideweir_chmod(folder, tonumber(mode, 8)) == 0
end

local inner = outer .. "/workers"
---@diagnostic disable-next-line: param-type-mismatch -- "e" is the C library's: close on exec
local opened = make(outer, "700") and make(inner, "777") and io.open(inner, "re")

local M = {}

---@param name string
---@return string? path for io.open, os.rename and os.remove
---@return string? problem
function M.path(name)
  if not opened then
    return nil, "the user who starts Nginx cannot make " .. inner
  end
  return ("/proc/self/fd/%d/%s"):format(ffi.C.tideweir_fileno(opened), name)
end

return M
