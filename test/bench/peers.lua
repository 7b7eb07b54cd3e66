-- The baselines for the flood guard. Their limits are those of the default policy, and refuse nobody here.

local redis = require("nginx.redis")

local RATE, BURST, CONNECTIONS = 30, 300, 100

local COUNT = [[
local count = redis.call("INCR", KEYS[1])
if count == 1 then redis.call("EXPIRE", KEYS[1], 10) end
return count]]

local M = {}

-- lua-resty-limit-traffic's req and conn. A request within the burst is not delayed, as with `nodelay`.

function M.limiters()
  return {
    require("resty.limit.req").new("requests", RATE, BURST),
    require("resty.limit.conn").new("connections", CONNECTIONS, 0, 0.5),
  }
end

local function finish_access(admitted, connections, client)
  if not admitted then
    ngx.exit(429)
  elseif connections:is_committed() then
    local ctx = ngx.ctx
    ctx.limiter, ctx.client = connections, client
  end
end

---As the library's manual has it: the limiters are made for each request, and combined.
function M.limit(limiters, combine)
  local client = ngx.var.binary_remote_addr
  finish_access(combine(limiters, { client, client }), limiters[2], client)
end

---At its fastest: with no loop and no require, so that LuaJIT compiles it.
function M.tune()
  local requests, connections = unpack(M.limiters())
  function M.tuned()
    local client = ngx.var.binary_remote_addr
    finish_access(requests:incoming(client, true) and connections:incoming(client, true), connections, client)
  end
end

function M.leave()
  local ctx = ngx.ctx
  if ctx.limiter then
    assert(ctx.limiter:leaving(ctx.client, tonumber(ngx.var.request_time)))
  end
end

local port, password, script

function M.use_redis(at_port, with_password)
  port, password = at_port, with_password
end

---One script call, on a pooled connection.
function M.ask_redis()
  local connection = redis:new()
  assert(connection:connect("127.0.0.1", port))
  if connection:get_reused_times() == 0 then
    assert(connection:auth(password))
    script = assert(connection:script("load", COUNT))
  end
  local count = assert(connection:evalsha(script, 1, "peer:" .. ngx.var.binary_remote_addr))
  connection:set_keepalive(60000, 64)
  if count > BURST then
    ngx.exit(429)
  end
end

return M
