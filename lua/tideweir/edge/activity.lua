-- Tells the daemon what this worker's agent and llm routes are doing, in one Redis command a tick, and in
-- none while they are idle.

local cjson = require("cjson").new()
local crypto = require("tideweir.edge.crypto")
local keys = require("tideweir.edge.keys")
local redis = require("tideweir.edge.redis")
local state = require("tideweir.edge.state")
local tallies = require("tideweir.edge.llm.tallies")

local FORMAT = 1
-- While the daemon is away, the stream keeps this many batches, or about this many bytes of large ones.
local STREAM_BATCHES, STREAM_BYTES = 5000, 16 * 2 ^ 20
local MAX_REQUESTS = 10000
local LEAVING_SECONDS = 0.1

local requests, worker, was_busy, flushed_at = {}, nil, false, 0

local M = {}

---The agent guard's open requests by route. Set by the module that holds them, which depends on this one.
---@type fun(): table<string, table>
M.gauges = nil

---@param record string
function M.add_request(record)
  if #requests < MAX_REQUESTS then
    requests[#requests + 1] = record
  end
end

function M.flush()
  local gauges, calls = M.gauges(), tallies.take()
  local busy = next(gauges) ~= nil or calls[1] ~= nil
  -- One empty batch says that the last request has ended.
  if redis.is_down(keys.ACTIVITY) or not (busy or was_busy or requests[1]) then
    return
  end
  worker, was_busy = worker or crypto.random_hex(6), busy
  local records, summary = table.concat(requests), cjson.encode({
    node = ngx.shared.tideweir_state:get("node"), worker = worker, time = state.now(),
    routes = gauges, calls = calls[1] and calls,
  })
  requests = {}
  local length = math.min(STREAM_BATCHES, math.floor(STREAM_BYTES / (#records + #summary)))
  local reply, err = redis.call("xadd", keys.ACTIVITY, "MAXLEN", "~", length, "*",
    "format", FORMAT, "summary", summary, "requests", records)
  if reply == false then
    error(err, 0)
  end
end

---For a worker that a reload has replaced, and that ticks no more.
function M.flush_if_leaving()
  if ngx.worker.exiting() and ngx.now() - flushed_at >= LEAVING_SECONDS then
    flushed_at = ngx.now()
    ngx.timer.at(0, M.flush)
  end
end

return M
