-- Pooled connections to Redis, behind a breaker: after one failure nothing waits on Redis again until the
-- worker's timer has seen it answer.

local faults = require("tideweir.edge.faults")
local libraries = require("tideweir.edge.libraries")
local settings = require("tideweir.settings").redis

local TIMEOUT_MS, IDLE_MS, POOL_SIZE = 800, 60000, 128
-- Its own pool, so that other Lua code in this Nginx never gets a connection that we logged in on.
local OPTIONS = { pool = "tideweir" }

local M = { down = false }

---@return table? connection
---@return string? err
local function connect()
  local connection = libraries.redis:new()
  connection:set_timeout(TIMEOUT_MS)
  local ok, err
  if settings.port == 0 then
    ok, err = connection:connect(settings.host, OPTIONS)
  else
    ok, err = connection:connect(settings.host, settings.port, OPTIONS)
  end
  if ok and connection:get_reused_times() == 0 then
    if settings.username ~= "" then
      ok, err = connection:auth(settings.username, settings.password)
    elseif settings.password ~= "" then
      ok, err = connection:auth(settings.password)
    end
    if ok and settings.database ~= 0 then
      ok, err = connection:select(settings.database)
    end
  end
  if not ok then
    connection:close()
    return nil, err
  end
  return connection
end

---@param command string
---@param ... any
---@return any reply nil if Redis did not answer, false if it answered with an error
---@return string? err
local function send(command, ...)
  local connection, err = connect()
  local reply
  if connection then
    reply, err = connection[command](connection, ...)
    if reply == nil then
      connection:close()
    else
      connection:set_keepalive(IDLE_MS, POOL_SIZE)
    end
  end
  M.down = reply == nil
  if M.down then
    faults.report("Redis does not answer; limits and bans stay as they are, and LLM calls get 503", err)
  end
  return reply, err
end

---@param command string
---@param ... any
---@return any reply nil if Redis did not answer, false if it answered with an error
---@return string? err
function M.call(command, ...)
  if M.down then
    return nil, "Redis is down"
  end
  return send(command, ...)
end

function M.probe()
  if M.down then
    send("ping")
  end
end

return M
