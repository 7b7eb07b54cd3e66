-- Finds the primary that holds a key: the one server, or the one that the Sentinels or the Cluster's nodes name.

local connection = require("tideweir.edge.redis.connection")
local settings = require("tideweir.settings").redis

local sentinels = settings.topology == "sentinel"

local M = { sentinels = sentinels, sharded = settings.topology == "cluster" }

---@param host string
---@param port integer?
---@return RedisServer
local function primary(host, port)
  return connection.server(host, port, settings.login, true)
end

---@param address { host: string, port: integer? }
---@return RedisServer
local function guide(address)
  return connection.server(address.host, address.port, settings[sentinels and "sentinel_login" or "login"])
end

---Those whom to ask, in turn. The list is replaced and never changed, since a request may be going through it.
local guides = {} ---@type RedisServer[]
for i, address in ipairs(settings.servers) do
  guides[i] = guide(address)
end
local seeds = guides

---@param ... RedisServer[] lists, whose servers are each kept once
local function set_guides(...)
  local listed = {}
  guides = {}
  for _, list in ipairs({ ... }) do
    for _, server in ipairs(list) do
      if not listed[server.address] then
        listed[server.address], guides[#guides + 1] = true, server
      end
    end
  end
end

---A node that does not know how it is reached leaves the host out.
---@param host any
---@param speaker RedisServer
---@return string
local function host_named(host, speaker)
  return type(host) == "string" and host ~= "" and host ~= "?" and host or (speaker.host:gsub("[][]", ""))
end

---@param sentinel RedisServer
---@return RedisServer?
---@return string? err
local function ask_sentinel(sentinel)
  local address, err = connection.send(sentinel, false, "sentinel", "get-master-addr-by-name", settings.primary)
  if not address or address == ngx.null then
    return nil, err or ("it watches no primary named " .. settings.primary)
  end
  if guides[1] ~= sentinel then
    set_guides({ sentinel }, guides)
  end
  return primary(address[1], tonumber(address[2]) --[[@as integer]])
end

---Also learns of the other nodes, so that one seed is enough to outlive that seed.
---@param node RedisServer
---@param key string
---@return RedisServer?
---@return string? err
local function ask_cluster(node, key)
  local ranges
  local slot, err = connection.send(node, false, "cluster", "keyslot", key)
  if slot then
    ranges, err = connection.send(node, false, "cluster", "slots")
  end
  local owner, nodes = nil, {}
  for _, range in ipairs(ranges or {}) do
    for i = 3, #range do
      nodes[#nodes + 1] = guide({ host = host_named(range[i][1], node), port = range[i][2] })
    end
    if range[1] <= slot and slot <= range[2] then
      owner = primary(host_named(range[3][1], node), range[3][2])
    end
  end
  if owner then
    set_guides({ node }, nodes, seeds)
  end
  return owner, err or "it knows of no node with the slot"
end

---@param key string
---@return RedisServer?
---@return string? err
function M.locate(key)
  if not (sentinels or M.sharded) then
    return primary(settings.servers[1].host, settings.servers[1].port)
  end
  local failures = {}
  for i, asked in ipairs(guides) do
    local found, err = (sentinels and ask_sentinel or ask_cluster)(asked, key)
    if found then
      return found
    end
    failures[i] = asked.address .. ": " .. err
  end
  return nil, table.concat(failures, "; ")
end

---Asks another first next time: one that is cut off from the rest goes on naming a primary that has been replaced.
function M.doubt()
  set_guides({ unpack(guides, 2) }, guides)
end

---@param err string an error that a server answered with
---@param speaker RedisServer
---@return RedisServer? server to which it points
---@return boolean? for_good the slot has moved, and not just the key
function M.redirection(err, speaker)
  local kind, host, port = err:match("^(%u+) %d+ %[?(.-)%]?:(%d+)$")
  if M.sharded and (kind == "MOVED" or kind == "ASK") then
    return primary(host_named(host, speaker), tonumber(port) --[[@as integer]]), kind == "MOVED"
  end
end

return M
