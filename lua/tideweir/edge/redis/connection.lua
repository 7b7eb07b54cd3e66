-- Pooled connections to one Redis server. A new one is verified, logged in, and checked not to be a replica's.

local libraries = require("tideweir.edge.libraries")
local settings = require("tideweir.settings").redis

local TIMEOUT_MS, IDLE_MS, POOL_SIZE = 800, 60000, 128

---@class RedisServer
---@field host string as Nginx takes it
---@field port integer? none for a Unix socket
---@field address string
---@field certificate_name string?
---@field login string[]?
---@field holds_data boolean? it is used for the data, and so must be a primary
---@field options table

local tls = settings.tls
local certificate, key
if tls and tls.certificate ~= "" then
  local ssl = require("ngx.ssl")
  certificate, key = assert(ssl.parse_pem_cert(tls.certificate)), assert(ssl.parse_pem_priv_key(tls.key))
end

local M = {}

---@param host string
---@param port integer?
---@param login string[]?
---@param holds_data boolean?
---@return RedisServer
function M.server(host, port, login, holds_data)
  local is_ipv6 = port and host:find(":", 1, true)
  local is_name = not is_ipv6 and host:find("[^%d.]")
  -- Nginx's resolver does not read /etc/hosts.
  local reached = is_ipv6 and "[" .. host .. "]" or host == "localhost" and "127.0.0.1" or host
  local address = port and reached .. ":" .. port or host
  return {
    host = reached, port = port, address = address, login = login, holds_data = holds_data,
    certificate_name = tls and (is_name and not tls.for_every_host and host or tls.name),
    -- Its own pool, so that other Lua code in this Nginx never gets a connection that we logged in on.
    options = { pool = (holds_data and "tideweir " or "tideweir guide ") .. address },
  }
end

---Debian's client has no TLS option, so this uses the socket under it.
---@param connection table
---@param server RedisServer
---@return any ok
---@return string? err
local function secure(connection, server)
  local socket = rawget(connection, "_sock")
  if certificate then
    socket:setclientcert(certificate, key)
  end
  local ok, err = socket:sslhandshake(false, server.certificate_name, true)
  if ok then
    return true
  end
  local untrusted = err:find("issuer") or err:find("self.signed")
  return nil, ("TLS for the name %s: %s%s"):format(server.certificate_name, err,
    untrusted and "; lua_ssl_trusted_certificate must hold the bundle's redis-ca.pem" or "")
end

---@param connection table
---@param server RedisServer
---@return any ok
---@return string? err
local function prepare(connection, server)
  local ok, err = true, nil
  if tls then
    ok, err = secure(connection, server)
  end
  if ok and server.login then
    ok, err = connection:auth(unpack(server.login))
  end
  if ok and server.holds_data and settings.database ~= 0 then
    ok, err = connection:select(settings.database)
  end
  if not (ok and server.holds_data) then
    return ok, err
  end
  -- A proxy may not know the command, and that is no fault.
  local role, silence = connection:role()
  if role and role[1] == "slave" then
    return nil, "it is a replica"
  end
  return role ~= nil, silence
end

---@param server RedisServer
---@return table? connection
---@return string? err
local function open(server)
  local connection = libraries.redis:new()
  connection:set_timeout(TIMEOUT_MS)
  local ok, err
  if server.port then
    ok, err = connection:connect(server.host, server.port, server.options)
  else
    ok, err = connection:connect(server.host, server.options)
  end
  if ok and connection:get_reused_times() == 0 then
    ok, err = prepare(connection, server)
  end
  if ok then
    return connection
  end
  connection:close()
  ---@cast err string
  return nil, err:find("^no resolver") and err .. "; add a resolver directive to the http block" or err
end

---@param server RedisServer
---@param asking boolean the server is taking over the key's slot, and must be told that this is known
---@param command string
---@param ... any
---@return any reply nil if the server did not answer, false if it answered with an error
---@return string? err
function M.send(server, asking, command, ...)
  local connection, err = open(server)
  if not connection then
    return nil, err
  end
  local reply = true
  if asking then
    reply, err = connection:asking()
  end
  if reply then
    reply, err = connection[command](connection, ...)
  end
  if reply == nil then
    connection:close()
  else
    connection:set_keepalive(IDLE_MS, POOL_SIZE)
  end
  return reply, err
end

---Replaces the idle connections with a new one: they may lead to a host that has gone, or been demoted.
---@param server RedisServer
---@return boolean ok
---@return string? err
function M.renew(server)
  local connection, err = open(server)
  while connection and connection:get_reused_times() > 0 do
    connection:close()
    connection, err = open(server)
  end
  if connection then
    connection:set_keepalive(IDLE_MS, POOL_SIZE)
  end
  return connection ~= nil, err
end

return M
