-- The baseline for the llm guard, as gateways usually do it: decode and encode the request, decode every
-- stream event, and call Redis once before the upstream and once after.

local cjson = require("cjson.safe")
local redis = require("nginx.redis")
local settings = require("tideweir.settings").redis

local server = settings.servers[1]

local M = {}

local function add(key, tokens)
  local connection = redis:new()
  assert(connection:connect(server.host, server.port))
  if connection:get_reused_times() == 0 then
    assert(connection:auth(unpack(settings.login)))
  end
  local total = assert(connection:hincrby("tw:{rate}:usual", key, tokens))
  connection:set_keepalive(60000, 64)
  return total
end

function M.access()
  ngx.req.read_body()
  local body = ngx.req.get_body_data()
  local request = cjson.decode(body)
  if request.stream then
    request.stream_options = { include_usage = true }
  end
  ngx.req.set_body_data(cjson.encode(request))
  local call = { key = ngx.var.http_authorization, reserved = math.ceil(#body / 4) + request.max_tokens, rest = "" }
  ngx.header["x-ratelimit-remaining-tokens"] = 1e12 - add(call.key, call.reserved)
  call.stream, ngx.ctx.call = request.stream, call
end

function M.body_filter()
  local call = ngx.ctx.call
  local text, at = call.rest .. ngx.arg[1], 1
  if not call.stream then
    call.rest, call.usage = text, ngx.arg[2] and cjson.decode(text).usage
    return
  end
  while true do
    local ends = text:find("\n\n", at, true)
    if not ends then
      break
    end
    local event = cjson.decode(text:sub(at + 6, ends - 1))
    if event and type(event.usage) == "table" then
      call.usage = event.usage
    end
    at = ends + 2
  end
  call.rest = text:sub(at)
end

local function settle(_, key, tokens)
  add(key, tokens)
end

function M.log()
  local call = ngx.ctx.call
  if call then
    ngx.timer.at(0, settle, call.key, call.usage.total_tokens - call.reserved)
  end
end

return M
