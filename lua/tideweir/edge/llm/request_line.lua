-- Blanks keys out of the request line, which Nginx writes to its access log and adds to every error.
-- $request and $request_uri cannot be set, so their bytes are overwritten where they lie.

local base = require("resty.core.base")
local ffi = require("ffi")
require("resty.core.var") -- declares ngx_http_lua_ffi_var_get

local STAR = ("*"):byte()

local address, length, problem = ffi.new("char *[1]"), ffi.new("size_t[1]"), ffi.new("char *[1]")
local scratch = ffi.new("char[16]")

local M = {}

---@param name string
---@param is_key fun(name: string): boolean
local function blank_in(name, is_key)
  if ffi.C.ngx_http_lua_ffi_var_get(base.get_request(), name, #name, scratch, 0, address, length, problem) ~= 0 then
    return
  end
  for argument, first, after in ffi.string(address[0], length[0]):gmatch("[?&]([^?&=]*)=()[^& ]*()") do
    if is_key(argument) then
      ffi.fill(address[0] + first - 1, after - first, STAR)
    end
  end
end

---@param is_key fun(name: string): boolean picks query arguments
function M.blank(is_key)
  blank_in("request", is_key)
  blank_in("request_uri", is_key) -- a copy of its own under HTTP/2
end

return M
