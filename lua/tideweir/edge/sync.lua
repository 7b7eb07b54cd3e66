-- Copies the snapshot, the verdicts, the rungs and the fleet's time from Redis into shared memory. One worker does.

local crypto = require("tideweir.edge.crypto")
local faults = require("tideweir.edge.faults")
local keys = require("tideweir.edge.keys")
local link = require("tideweir.edge.sync.link")
local lists = require("tideweir.edge.sync.lists")
local report = require("tideweir.edge.sync.report")
local rungs = require("tideweir.flood.rungs")
local snapshot = require("tideweir.edge.sync.snapshot")
local state = require("tideweir.edge.state")

-- An entry of the rungs' log holds up to 200 of them.
local RUNG_ENTRIES, RUNG_CALLS = 25, 10
local CLOCK_SECONDS, SKEW_TOLERANCE = 1, 0.05
-- A long list of verdicts is interrupted this often, to look for what else is new.
local ROUND_SECONDS = 0.04
-- A node that has dropped out may still hold allowances, or be about to come back.
local FLEET_MEMORY_SECONDS = 30

local shared = ngx.shared.tideweir_state
local clock_offset, clock_read_at, fleet_seen_at = 0, 0, 0
local followed_at ---@type number?

---@param offset number seconds that the daemon's clock is ahead of Redis's
local function follow_clock(offset)
  ngx.update_time()
  local before = ngx.now()
  local time = link.call("time")
  ngx.update_time()
  local trip = ngx.now() - before
  local skew = time[1] + time[2] / 1e6 + offset - (before + trip / 2)
  if math.abs(skew - (shared:get("skew") or 0)) > SKEW_TOLERANCE + trip then
    link.keep("skew", skew)
    state.skew = skew
  end
end

---Notes how many nodes would share what a key has left, if Redis went away now.
local function count_nodes()
  local nodes = math.max(link.call("zcard", keys.BUCKETS), 1)
  if nodes >= (shared:get("nodes") or 1) or math.abs(ngx.now() - fleet_seen_at) > FLEET_MEMORY_SECONDS then
    fleet_seen_at = ngx.now()
    link.keep("nodes", nodes)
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
    local log = link.call("xrange", keys.RUNG_LOG, ("%.0f-0"):format(position + 1), "+", "COUNT", RUNG_ENTRIES)
    for _, entry in ipairs(log) do
      rungs.apply(store, entry[2], state.now())
    end
    position = log[1] and tonumber(log[#log][1]:match("%d+")) or latest
    store:set("Position", position)
    rungs.refresh(state.rungs, state.now())
  end
end

---@return boolean done false if there are more verdicts to load
local function round()
  local meta = link.call("hmget", keys.META, "epoch", "revision", "verdicts", "clock_offset", "rungs")
  local epoch, revision = meta[1], meta[2]
  link.keep("lost", epoch == ngx.null)
  if epoch == ngx.null then
    faults.report(state.LOST)
    lists.interrupt()
    return true
  end
  link.keep("epoch", epoch)
  local offset = (tonumber(meta[4]) or 0) / 1000
  if math.abs(offset - clock_offset) > SKEW_TOLERANCE or math.abs(ngx.now() - clock_read_at) >= CLOCK_SECONDS then
    follow_clock(offset)
    count_nodes()
    clock_offset, clock_read_at = offset, ngx.now()
  end
  followed_at = followed_at or ngx.now()
  report(followed_at, not lists.is_scanning())
  -- Bans first: they need not wait for a large snapshot.
  local done = lists.follow(epoch, tonumber(meta[3]) or 0, ROUND_SECONDS)
  follow_rungs(tonumber(meta[5]) or 0)
  snapshot.follow(revision)
  if done and state.snapshot and state.snapshot.revision == revision then
    followed_at = ngx.now()
  end
  return done
end

local function catch_up()
  while not round() do
    state.refresh()
  end
end

local M = { save = snapshot.save }

---Names this Nginx, and loads what it last kept on disk. Both last through reloads.
function M.prepare()
  shared:safe_add("node", crypto.random_hex(6))
  shared:safe_add("started", ngx.now())
  -- Made later, these might not fit; "errors" would evict a part of the snapshot.
  for _, name in ipairs({ "errors", "accounted", "changes heard", "bans on disk" }) do
    shared:safe_add(name, 0)
  end
  local file = io.open("/proc/sys/kernel/hostname")
  if file then
    shared:safe_set("host", file:read("*l"))
    file:close()
  end
  snapshot.restore()
  state.skew = shared:get("skew") --[[@as number?]] or 0
  lists.restore()
end

function M.run()
  link.with_lock(catch_up, lists.interrupt)
end

return M
