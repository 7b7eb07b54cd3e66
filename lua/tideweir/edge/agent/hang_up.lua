-- Ends a queued request when its client hangs up, by the handler with which Nginx's limit_req watches the
-- requests that it delays. lua_check_client_abort will not do: it stops watching once a body has been read
-- in one go, and takes the last record of a TLS connection for more input.

local base = require("resty.core.base")
local ffi = require("ffi")

ffi.cdef([[
typedef struct { void *data, *read, *write; int fd; } tideweir_connection_t;
typedef struct {
  uint32_t signature; tideweir_connection_t *connection; void *ctx, *main_conf, *srv_conf, *loc_conf, *on_read;
} tideweir_request_t;
typedef struct { int fd; short events, revents; } tideweir_pollfd_t;
int tideweir_poll(tideweir_pollfd_t *fds, unsigned long count, int timeout) asm("poll");
void ngx_http_block_reading(void *request);
void ngx_http_test_reading(void *request);
]])

local POLLRDHUP = 0x2000

---@param name string
---@return ffi.cdata*?
local function handler(name)
  local found, address = pcall(function() return ffi.cast("void *", ffi.C[name]) end)
  return found and address or nil
end

local IGNORE, WATCH = handler("ngx_http_block_reading"), handler("ngx_http_test_reading")
local socket = ffi.new("tideweir_pollfd_t") --[[@as table]]

local M = {}

---@return table
local function request()
  return ffi.cast("tideweir_request_t *", base.get_request()) --[[@as table]]
end

---Finding the handler that we expect also proves that this Nginx lays a request out as we think.
---@param watching boolean
function M.watch(watching)
  local r = request()
  if IGNORE and WATCH and r.on_read == (watching and IGNORE or WATCH) then
    r.on_read = watching and WATCH or IGNORE
  end
end

---Notices a hang-up from before the watch began, of which Nginx gets no second event.
---@return boolean
function M.happened()
  local r = request()
  if not WATCH or r.on_read ~= WATCH then
    return false
  end
  socket.fd, socket.events = r.connection.fd, POLLRDHUP
  return ffi.C.tideweir_poll(socket, 1, 0) > 0
end

return M
