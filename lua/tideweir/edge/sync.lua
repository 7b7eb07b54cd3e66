-- Copies the snapshot, the verdicts, the rungs and the fleet's time from Redis into shared memory. One worker does.

local cjson = require("cjson")
local crypto = require("tideweir.edge.crypto")
local faults = require("tideweir.edge.faults")
local keys = require("tideweir.edge.keys")
local redis = require("tideweir.edge.redis")
local rungs = require("tideweir.flood.rungs")
local settings = require("tideweir.settings")
local snapshots = require("tideweir.snapshot")
local state = require("tideweir.edge.state")
local verdict_writer = require("tideweir.verdict_writer")

local SLICE, PARTS_PER_SLICE = 500, 100
-- An entry of the rungs' log holds up to 200 of them.
local RUNG_ENTRIES, RUNG_CALLS = 25, 10
local LOCK_SECONDS, REPORT_SECONDS = 2, 1
local SKEW_TOLERANCE = 0.05
local DIGEST_LENGTH = 24
local NGINX_VERSION = ("%d.%d.%d"):format(
  ngx.config.nginx_version / 1e6, ngx.config.nginx_version / 1e3 % 1e3, ngx.config.nginx_version % 1e3)

local shared = ngx.shared.tideweir_state
local lists = ngx.shared.tideweir_verdicts --[[@as VerdictStore]]
local reported_at, reported = 0, ""
local followed_at ---@type number? when a round last left this node with all that the daemon had published
local too_large ---@type string? the revision that did not fit

---Raised to end a round when Redis is away, which has been reported already.
local AWAY = {}

---@param command string
---@param ... any
---@return any
local function call(command, ...)
  shared:expire("syncing", LOCK_SECONDS)
  local reply, err = redis.call(command, ...)
  -- After a reload, the new worker takes over.
  if reply == nil or ngx.worker.exiting() then
    error(AWAY)
  end
  return reply or error(err, 0)
end

---@param key string
---@param value any
local function keep(key, value)
  local ok, err = shared:safe_set(key, value)
  if not ok then
    error("tideweir_state: " .. tostring(err), 0)
  end
end

---@param offset number seconds that the daemon's clock is ahead of Redis's
local function follow_clock(offset)
  ngx.update_time()
  local before = ngx.now()
  local time = call("time")
  ngx.update_time()
  local trip = ngx.now() - before
  local skew = time[1] + time[2] / 1e6 + offset - (before + trip / 2)
  if math.abs(skew - (shared:get("skew") or 0)) > SKEW_TOLERANCE + trip then
    keep("skew", skew)
  end
end

---Deletes the parts that the snapshot in force does not use.
local function drop_unused_parts()
  local revision = shared:get("revision") --[[@as string?]]
  local needed = {}
  if revision then
    needed[revision] = true
    local head = shared:get(revision) --[[@as string]]
    for _, digest in ipairs(snapshots.digests(cjson.decode(head))) do
      needed[digest] = true
    end
  end
  for _, key in ipairs(shared:get_keys(0)) do
    if #key == DIGEST_LENGTH and not needed[key] then
      shared:delete(key)
    end
  end
end

---@param revision string
local function fetch_snapshot(revision)
  local head = call("hget", keys.SNAPSHOT, revision)
  if head == ngx.null then
    return -- replaced since the poll
  end
  local missing = {}
  for _, digest in ipairs(snapshots.digests(cjson.decode(head))) do
    if not shared:ttl(digest) then
      missing[#missing + 1] = digest
    end
  end
  local fits = true
  for first = 1, #missing, PARTS_PER_SLICE do
    local last = math.min(first + PARTS_PER_SLICE - 1, #missing)
    for i, part in ipairs(call("hmget", keys.SNAPSHOT, unpack(missing, first, last))) do
      if part == ngx.null then
        return
      end
      fits = fits and shared:safe_set(missing[first + i - 1], part)
    end
  end
  if fits and shared:safe_set(revision, head) then
    keep("revision", revision)
    shared:safe_set("fetched", ngx.now())
  else
    too_large = revision
  end
  drop_unused_parts()
end

---@param entries string[]
local function apply(entries)
  if not verdict_writer.apply(lists, entries, state.now()) then
    ngx.shared.tideweir_verdicts:flush_expired()
    if not verdict_writer.apply(lists, entries, state.now()) then
      faults.report("tideweir_verdicts is full, so some bans are not enforced; make it larger in shared.conf")
    end
  end
end

---@param epoch string
---@param position number of the log before the load begins; what follows it is replayed afterwards
local function load_all_verdicts(epoch, position)
  -- Until the load has ended, no epoch is ours.
  lists:safe_set("epoch", string.rep("-", #epoch))
  lists:safe_set("position", position)
  verdict_writer.begin_full_load(lists)
  local cursor = "0"
  repeat
    local page = call("hscan", keys.VERDICT_SET, cursor, "COUNT", SLICE)
    cursor = page[1]
    apply(page[2])
  until cursor == "0"
  verdict_writer.end_full_load(lists)
  lists:safe_set("epoch", epoch)
end

---@param epoch string
---@param latest number
local function follow_verdicts(epoch, latest)
  local position = lists:get("position")
  if lists:get("epoch") ~= epoch or position > latest then
    return load_all_verdicts(epoch, latest)
  end
  while position < latest do
    local log, entries = call("xrange", keys.VERDICT_LOG, ("%.0f-0"):format(position + 1), "+", "COUNT", SLICE), {}
    if not log[1] or tonumber(log[1][1]:match("%d+")) ~= position + 1 then
      return load_all_verdicts(epoch, latest)
    end
    for i, entry in ipairs(log) do
      entries[2 * i - 1], entries[2 * i] = entry[2][1], entry[2][2]
    end
    apply(entries)
    position = position + #log
    lists:safe_set("position", position)
  end
end

---A node that has missed some is whole again within a minute, since the daemon renews them.
---@param latest number
local function follow_rungs(latest)
  local store = state.rungs.store
  local position = store:get("Position") or 0
  if position > latest then
    position = 0
  end
  for _ = 1, RUNG_CALLS do
    if position >= latest then
      break
    end
    local log = call("xrange", keys.RUNG_LOG, ("%.0f-0"):format(position + 1), "+", "COUNT", RUNG_ENTRIES)
    for _, entry in ipairs(log) do
      rungs.apply(store, entry[2], state.now())
    end
    position = log[1] and tonumber(log[#log][1]:match("%d+")) or latest
    store:set("Position", position)
    rungs.refresh(state.rungs, state.now())
  end
end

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

local function report()
  local node = {
    id = shared:get("node"), host = shared:get("host"), version = settings.version, off = state.off,
    policy = state.snapshot and state.snapshot.policy, revision = state.snapshot and state.snapshot.revision,
    verdicts = lists:get("position"), errors = shared:get("errors"), seen = math.floor(state.now()),
    rungs = state.rungs.store:get("Position"), current = all_workers_agree(),
  }
  local progress = (node.revision or "") .. (node.verdicts or "") .. " " .. (node.rungs or "") .. tostring(node.current)
    .. state.skew
  if progress ~= reported or ngx.now() - reported_at >= REPORT_SECONDS then
    reported, reported_at = progress, ngx.now()
    node.lag, node.snapshot_age, node.uptime = age(followed_at), age(shared:get("fetched")), age(shared:get("started"))
    node.last_error = shared:get("last error")
    node.dicts, node.workers, node.nginx = dict_use(), ngx.worker.count(), NGINX_VERSION
    call("hset", keys.NODES, node.id, cjson.encode(node))
  end
end

local clock_offset, clock_read_at = 0, 0

local function round()
  local meta = call("hmget", keys.META, "epoch", "revision", "verdicts", "clock_offset", "rungs")
  local epoch, revision = meta[1], meta[2]
  keep("lost", epoch == ngx.null)
  if epoch == ngx.null then
    return faults.report("Redis holds no Tideweir data; limits and bans stay as they are, and LLM calls get 503")
  end
  local offset = (tonumber(meta[4]) or 0) / 1000
  if math.abs(offset - clock_offset) > SKEW_TOLERANCE or math.abs(ngx.now() - clock_read_at) >= REPORT_SECONDS then
    follow_clock(offset)
    clock_offset, clock_read_at = offset, ngx.now()
  end
  followed_at = followed_at or ngx.now()
  report()
  local ok, err = true, nil
  if revision == too_large then
    faults.report("tideweir_state is too small for the new policy, so the last one stays; enlarge it in shared.conf")
  elseif revision ~= shared:get("revision") then
    ok, err = pcall(fetch_snapshot, revision)
  end
  -- Bans keep coming even if the snapshot cannot be used.
  follow_verdicts(epoch, tonumber(meta[3]) or 0)
  follow_rungs(tonumber(meta[5]) or 0)
  if not ok then
    error(err, 0)
  end
  if state.snapshot and state.snapshot.revision == revision then
    followed_at = ngx.now()
  end
end

local M = {}

---Names this Nginx. The name lasts through reloads.
function M.introduce()
  shared:safe_add("node", crypto.random_hex(6))
  shared:safe_add("started", ngx.now())
  shared:safe_add("errors", 0) -- made later, in a full dict, it would evict a part of the snapshot
  local file = io.open("/proc/sys/kernel/hostname")
  if file then
    shared:safe_set("host", file:read("*l"))
    file:close()
  end
end

function M.run()
  if not shared:safe_add("syncing", true, LOCK_SECONDS) then
    return
  end
  local ok, err = pcall(round)
  shared:delete("syncing")
  if not ok and err ~= AWAY then
    error(err, 0)
  end
end

return M
