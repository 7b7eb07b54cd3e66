-- Tells the daemon how this node is, each second and whenever it has got further.

local cjson = require("cjson").new()
local faults = require("tideweir.edge.faults")
local keys = require("tideweir.edge.keys")
local redis = require("tideweir.edge.redis")
local settings = require("tideweir.settings")
local state = require("tideweir.edge.state")

local REPORT_SECONDS = 1
local NGINX_VERSION = ("%d.%d.%d"):format(
  ngx.config.nginx_version / 1e6, ngx.config.nginx_version / 1e3 % 1e3, ngx.config.nginx_version % 1e3)

local shared, lists = ngx.shared.tideweir_state, ngx.shared.tideweir_verdicts
local reported_at, reported = 0, ""

---@return boolean
local function all_workers_agree()
  local latest = state.progress(shared:get("revision"), (lists:get("version")), (shared:get("skew")))
  for id = 0, ngx.worker.count() - 1 do
    if shared:get("worker " .. id) ~= latest then
      return false
    end
  end
  return true
end

---@return table[]
local function dict_use()
  local dicts = {}
  for name, dict in pairs(ngx.shared) do
    if name:find("^tideweir_") then
      dicts[#dicts + 1] = { name = name, capacity = dict:capacity(), used = dict:capacity() - dict:free_space() }
    end
  end
  return dicts
end

---@param since any
---@return integer seconds
local function age(since)
  return math.floor(ngx.now() - (since or ngx.now()))
end

---@param followed_at number when a round last left this node with all that the daemon had published
---@param has_all_verdicts boolean
return function(followed_at, has_all_verdicts)
  local node = {
    id = shared:get("node"), host = shared:get("host"), version = settings.version, off = state.off,
    policy = state.snapshot and state.snapshot.policy, revision = state.snapshot and state.snapshot.revision,
    verdicts = lists:get("position"), errors = shared:get("errors"), seen = math.floor(state.now()),
    rungs = state.rungs.store:get("Position"), current = has_all_verdicts and all_workers_agree(),
  }
  local progress = (node.revision or "") .. (node.verdicts or "") .. " " .. (node.rungs or "") .. tostring(node.current)
    .. state.skew
  if progress ~= reported or math.abs(ngx.now() - reported_at) >= REPORT_SECONDS then
    reported, reported_at = progress, ngx.now()
    node.lag, node.snapshot_age, node.uptime = age(followed_at), age(shared:get("fetched")), age(shared:get("started"))
    node.last_error = shared:get("last error")
    node.dicts, node.workers, node.nginx = dict_use(), ngx.worker.count(), NGINX_VERSION
    -- A Redis that takes no writes still has the snapshot and the bans, so this must not end the round.
    local reply, err = redis.call("hset", keys.NODES, node.id, cjson.encode(node))
    if reply == false then
      faults.report("Redis refused this node's report", err)
    end
  end
end
