-- The file that turns this node's flood guard off. It need only exist: root may have made it unreadable.

local faults = require("tideweir.edge.faults")
local ffi = require("ffi")
local path = require("tideweir.settings").off_switch

ffi.cdef("int access(const char *path, int mode);")

local EXISTS, PERMISSION_DENIED = 0, 13

local M = {}

---@return boolean
function M.is_set()
  return ffi.C.access(path, EXISTS) == 0
end

---Says now, not in an emergency, that the switch would do nothing.
function M.check_reach()
  if not M.is_set() and ffi.errno() == PERMISSION_DENIED then
    faults.report("the off switch cannot work, because the workers may not enter its folder", path)
  end
end

return M
