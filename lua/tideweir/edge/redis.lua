-- Commands to Redis, behind a breaker: after one failure nothing waits on Redis again until the worker's timer has
-- seen it answer. In a Cluster each hash tag has a breaker of its own, so one shard's outage stops only its own work.

local connection = require("tideweir.edge.redis.connection")
local faults = require("tideweir.edge.faults")
local keys = require("tideweir.edge.keys")
local topology = require("tideweir.edge.redis.topology")

local MOST_REDIRECTIONS = 3
local SCRIPTS = { eval = true, evalsha = true }
-- Errors by which a server says that it cannot serve the key for now.
local AWAY = {
  ASK = true, BUSY = true, CLUSTERDOWN = true, LOADING = true, MASTERDOWN = true, MOVED = true, NOREPLICAS = true,
  READONLY = true, TRYAGAIN = true,
}

---Keys that are on one server.
---@class Shard
---@field name string their hash tag, or the one key
---@field key string one of them, by which to find and to probe it
---@field scripted boolean? scripts use it, so it is away while its slot migrates
---@field server RedisServer?
---@field down boolean?

local calls_shard = { name = assert(keys.CALLS:match("{.-}")), key = keys.CALLS, scripted = true } ---@type Shard
local shards = { [calls_shard.name] = calls_shard } ---@type table<string, Shard>

---`down` is is_down for the keys of LLM calls.
local M = { down = false }

---@param key string? none for TIME, which the daemon reads on the server with the meta key
---@return Shard
local function shard_of(key)
  if not topology.sharded or key == keys.CALLS then
    return calls_shard
  end
  key = key or keys.META
  local tag = key:match("{.-}") or key
  shards[tag] = shards[tag] or { name = tag, key = key }
  return shards[tag]
end

---@param shard Shard
---@param down boolean
---@param cause string?
local function mark(shard, down, cause)
  shard.down = down
  M.down = calls_shard.down == true
  if down and shard == calls_shard then
    faults.report("Redis does not answer; limits and bans stay as they are, and LLM calls run on their allowances",
      cause)
  elseif down then
    faults.report("Redis does not answer for " .. shard.name .. ", so that work waits", cause)
  end
end

---@param shard Shard
---@param command string
---@param ... any
---@return any reply nil if Redis did not answer, false if it answered with an error
---@return string? err
local function send(shard, command, ...)
  if not shard.server then
    local found, err = topology.locate(shard.key)
    if not found then
      return nil, err
    end
    shard.server = found
  end
  local server = shard.server --[[@as RedisServer]]
  local reply, err = connection.send(server, false, command, ...)
  if reply then
    return reply
  end
  for _ = 1, MOST_REDIRECTIONS do
    local other, for_good = topology.redirection(reply == false and err or "", server)
    -- A script finds its keys as it goes, so it must not run while they are on two servers.
    if not other or (shard.scripted and not for_good) then
      break
    end
    server, shard.server = other, for_good and other or shard.server
    reply, err = connection.send(server, not for_good, command, ...)
  end
  if reply == nil or (err and AWAY[err:match("^%u*")]) then
    return nil, server.address .. ": " .. tostring(err)
  end
  return reply, err
end

---A script's first key must be one that never exists: Redis then refuses it whole while its slot migrates.
---@param command string
---@param ... any the key comes first, or third for a script
---@return any reply nil if Redis did not answer, false if it answered with an error
---@return string? err
function M.call(command, ...)
  local key, _, script_key = ...
  local shard = shard_of(SCRIPTS[command] and script_key or key)
  if shard.down then
    return nil, "Redis is down"
  elseif SCRIPTS[command] and not shard.scripted then
    shard.key, shard.scripted = script_key, true
  end
  local reply, err = send(shard, command, ...)
  if reply == nil then
    mark(shard, true, err)
  end
  return reply, err
end

---@param key string
---@return boolean
function M.is_down(key)
  return shard_of(key).down == true
end

---@param shard Shard
local function recover(shard)
  local server, err = topology.locate(shard.key)
  shard.server = server or shard.server
  local reply
  if shard.server then
    reply, err = connection.renew(shard.server)
  end
  if reply then
    reply, err = send(shard, "exists", shard.key)
  end
  if not reply then
    topology.doubt()
  end
  mark(shard, not reply, err)
end

---A primary that the Sentinels have replaced takes writes for seconds more, and they would all be lost.
local function follow_sentinels()
  local server, err = topology.locate(calls_shard.key)
  if server then
    calls_shard.server = server
  else
    faults.report("no Sentinel answers, so a failover of Redis would go unnoticed", err)
  end
end

function M.probe()
  if topology.sentinels and not calls_shard.down then
    return follow_sentinels()
  end
  local down = {}
  for _, shard in pairs(shards) do
    down[#down + 1] = shard.down and shard or nil
  end
  -- Side by side, so that a frozen server does not keep the others' keys waiting.
  for i, shard in ipairs(down) do
    down[i] = ngx.thread.spawn(recover, shard)
  end
  for _, thread in ipairs(down) do
    ngx.thread.wait(thread)
  end
end

return M
