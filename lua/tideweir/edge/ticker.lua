-- Each worker's background work, ten times a second.

local activity = require("tideweir.edge.activity")
local calls = require("tideweir.edge.llm.calls")
local captchas = require("tideweir.edge.captchas")
local events = require("tideweir.edge.events")
local faults = require("tideweir.edge.faults")
local fleet = require("tideweir.edge.fleet")
local off_switch = require("tideweir.edge.off_switch")
local redis = require("tideweir.edge.redis")
local state = require("tideweir.edge.state")
local sync = require("tideweir.edge.sync")

local INTERVAL = 0.1
local TICKS_PER_PROBE = 3

local running, ticks = {}, 0

---Runs a task unless its last run is still waiting on Redis.
---@param failure string
---@param task function
---@param argument any
local function run(failure, task, argument)
  if not running[task] then
    running[task] = true
    local ok, err = pcall(task, argument)
    running[task] = false
    if not ok then
      faults.report(failure, err)
    end
  end
end

---@param exiting boolean
local function tick(exiting)
  if exiting then
    run("sending events failed", events.leave)
  else
    ticks = ticks + 1
    state.off = off_switch.is_set()
    if ticks % TICKS_PER_PROBE == 0 then
      run("probing Redis failed", redis.probe)
    end
    if ngx.worker.id() == 0 then
      run("following the daemon failed", sync.run)
      run("fetching captchas failed", captchas.refresh)
    end
    run("loading the snapshot failed", state.refresh, true)
    run("sharing limits with the other nodes failed", fleet.share)
    run("sending spooled settlements failed", calls.drain_spool)
    run("sending events failed", events.flush)
  end
  run("sending activity failed", activity.flush)
  faults.flush()
end

local M = {}

---Runs in the master process, before there are workers.
function M.prepare()
  sync.introduce()
end

function M.start()
  if not ngx.worker.id() then
    return -- a privileged agent serves no requests
  end
  sync.introduce()
  off_switch.check_reach()
  state.off = off_switch.is_set()
  run("loading the snapshot failed", state.refresh, false)
  assert(ngx.timer.at(0, tick))
  assert(ngx.timer.every(INTERVAL, tick))
end

return M
