-- Tells the daemon what this worker saw, in one Redis command a tick whatever the traffic.

local buffer = require("tideweir.edge.event_buffer")
local cjson = require("cjson").new()
local clients = require("tideweir.client")
local device = require("tideweir.edge.device")
local keys = require("tideweir.edge.keys")
local mark = require("tideweir.mark")
local outcomes = require("tideweir.outcome")
local redis = require("tideweir.edge.redis")
local stamps = require("tideweir.edge.stamp")
local state = require("tideweir.edge.state")

local get_method, now, start_time, var = ngx.req.get_method, ngx.now, ngx.req.start_time, ngx.var

local FORMAT = 1
-- While the daemon is away, the stream keeps this many batches, or about this many bytes of large ones.
local STREAM_BATCHES, STREAM_BYTES = 20000, 128 * 2 ^ 20
local MAX_LLM_REFUSALS, MAX_CLAIMS = 500, 100
local IPV4_MAPPED = ("\0"):rep(10) .. "\255\255"

-- The outcomes after which a crawler's claim is passed on: only one that meets a limit needs verifying.
local CLAIMS = {}
for name, outcome in pairs(outcomes) do
  CLAIMS[outcome] = (name:find("THROTTLE") or name:find("BAN") or name:find("SUSPECT") or name:find("CAPTCHA$")) ~= nil
end

local llm_refusals, llm_refusal_of = {}, {}
local claims, claimed = {}, {}

local leaving = false

local M = { READS = { GET = true, HEAD = true, OPTIONS = true } }

---For a request that says it is a crawler's.
local function record_claim()
  local address = clients.identify(var.binary_remote_addr)
  if not claimed[address] and #claims < MAX_CLAIMS then
    claimed[address], claims[#claims + 1] = true, #address == 4 and IPV4_MAPPED .. address or address
  end
end

---@param marks integer those of the device
---@param connection Connection
---@param page boolean? nil if that is still to be found out
local function describe(marks, connection, page)
  if not M.READS[get_method()] then
    marks = marks + mark.WRITE
  elseif marks % 2 == mark.BROWSER and (page or (page == nil and device.wants_page())) then
    marks = marks + mark.PAGE
  end
  marks = marks + connection.marks + (var.http_referer and mark.REFERRED or 0)
  buffer.describe(connection.fresh and marks + mark.NEW_CONNECTION or marks, var.request_uri)
end

---@param waited number? seconds that the request spent in a queue of ours, which are not the backend's
function M.record(waited)
  local stamp, page = stamps.close()
  if not stamp then
    return
  end
  local connection, sessions, time = device.connection(), state.snapshot.sessions, now()
  local fingerprint, marks = device.fingerprint(connection)
  local cookie, logged_out = device.cookie(sessions and sessions[stamp:sub(1, 4)])
  local duration = time - start_time() - (waited or 0)
  local outcome = stamp:byte(5)
  if marks == mark.CRAWLER and CLAIMS[outcome] then
    record_claim()
  end
  if outcome == outcomes.DELAYED and not waited then
    duration = tonumber(var.upstream_response_time) or 0
  end
  if buffer.add(stamp, ngx.status, math.max(duration, 0), time + state.skew, fingerprint, cookie) then
    describe(marks + logged_out, connection, page)
  end
  connection.fresh = false
  if leaving then
    ngx.timer.at(0, M.flush)
  end
end

---@param client string in hexadecimal
---@param route string
---@param refusal Refusal
function M.record_llm_refusal(client, route, refusal)
  local kind = client .. route .. refusal.code .. (refusal.key or "")
  local known = llm_refusal_of[kind]
  if known then
    known.count = known.count + 1
  elseif #llm_refusals < MAX_LLM_REFUSALS then
    llm_refusal_of[kind] = {
      time = state.now(), client = client, route = route, count = 1,
      key = refusal.key, code = refusal.code, reason = refusal.message,
    }
    llm_refusals[#llm_refusals + 1] = llm_refusal_of[kind]
  end
end

function M.flush()
  if redis.is_down(keys.EVENTS) then
    return
  end
  local records, refusals = buffer.take(state.snapshot and state.snapshot.router.static_types or {}), ""
  if llm_refusals[1] then
    refusals, llm_refusals, llm_refusal_of = cjson.encode(llm_refusals), {}, {}
  elseif records == "" then
    return
  end
  local addresses = table.concat(claims)
  claims, claimed = {}, {}
  local length = math.min(STREAM_BATCHES, math.floor(STREAM_BYTES / (#records + #refusals)))
  local reply, err = redis.call("xadd", keys.EVENTS, "MAXLEN", "~", length, "*",
    "format", FORMAT, "records", records, "llm_refusals", refusals, "claims", addresses)
  if reply == false then
    error(err, 0)
  end
end

---For a worker that a reload has replaced: it ticks no more, so each request that it finishes is sent at once.
function M.leave()
  leaving = true
  M.flush()
end

return M
