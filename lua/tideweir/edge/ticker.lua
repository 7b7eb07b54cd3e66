-- Each worker's background work, ten times a second.

local activity = require("tideweir.edge.activity")
local allowances = require("tideweir.edge.llm.allowances")
local calls = require("tideweir.edge.llm.calls")
local captchas = require("tideweir.edge.captchas")
local events = require("tideweir.edge.events")
local faults = require("tideweir.edge.faults")
local fleet = require("tideweir.edge.fleet")
local off_switch = require("tideweir.edge.off_switch")
local redis = require("tideweir.edge.redis")
local spool = require("tideweir.edge.llm.spool")
local state = require("tideweir.edge.state")
local sync = require("tideweir.edge.sync")

local INTERVAL = 0.1
-- The other workers look for what worker 0 has fetched more often, or a change would wait for two ticks.
local LOOK_INTERVAL = 0.05
local TICKS_PER_PROBE = 3

local running, ticks = {}, 0

---Runs a task unless its last run is still waiting on Redis.
---@param failure string
---@param task function
local function run(failure, task)
  if not running[task] then
    running[task] = true
    local ok, err = pcall(task)
    running[task] = false
    if not ok then
      faults.report(failure, err)
    end
  end
end

---Not through `run`: bans must come into view while a large snapshot is still loading.
local function refresh()
  local ok, err = pcall(state.refresh)
  if not ok then
    faults.report("loading the snapshot failed", err)
  end
end

---What one worker does for the node's LLM calls.
local function tend_llm()
  run("sending spooled settlements failed", spool.drain)
  run("following changes of keys failed", allowances.follow)
end

---@param exiting boolean
local function tick(exiting)
  if exiting then
    run("sending events failed", events.leave)
  else
    ticks = ticks + 1
    state.off = off_switch.is_set()
    run("watching LLM calls failed", calls.tick)
    if ticks % TICKS_PER_PROBE == 0 then
      run("probing Redis failed", redis.probe)
    end
    if ngx.worker.id() == 0 then
      run("following the daemon failed", sync.run)
      refresh()
      tend_llm()
      run("fetching captchas failed", captchas.refresh)
      run("keeping the snapshot on disk failed", sync.save)
    end
    run("sharing limits with the other nodes failed", fleet.share)
    run("sending events failed", events.flush)
  end
  run("sending activity failed", activity.flush)
  faults.flush()
end

local M = {}

---Runs in the master process, before there are workers.
function M.prepare()
  sync.prepare()
  spool.prepare()
  faults.flush()
end

function M.start()
  if not ngx.worker.id() then
    return -- a privileged agent serves no requests
  end
  off_switch.check_reach()
  state.off = off_switch.is_set()
  refresh()
  assert(ngx.timer.at(0, tick))
  assert(ngx.timer.every(INTERVAL, tick))
  if ngx.worker.id() ~= 0 then
    assert(ngx.timer.every(LOOK_INTERVAL, refresh))
  end
end

return M
