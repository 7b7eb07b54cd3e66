-- The one script through which LLM calls are reserved, renewed and settled. ARGV is the operation, the
-- fleet's time in milliseconds, and the operation's own arguments. KEYS only picks the Cluster slot.

local account = require("account")
local batch = require("batch")
local counter = require("counter")
local lease = require("lease")
local outage = require("outage")
local reserve = require("reserve")

local operation, now = ARGV[1], tonumber(ARGV[2]) or 0

-- This changes nothing, since neither key ever exists. But Redis refuses it, and so the whole script, wherever a later
-- command could fail midway: on either server of a migrating slot and, as a write, on a replica or a full server.
local ABSENT = account.PREFIX .. "absent"
redis.call(operation == "standing" and "EXISTS" or "RPOPLPUSH", ABSENT, ABSENT .. "-too")

-- An emptied Redis would call good keys unknown, and a restore would overwrite what is charged during it.
local FROM_EDGES = { reserve = true, settle_batches = true, renew = true, changes = true }
if FROM_EDGES[operation] and redis.call("HEXISTS", account.PREFIX .. "fence", "installation") == 0 then
  return redis.error_reply("NODATA Redis holds no Tideweir data")
end

if operation == "reserve" then
  -- Here too, so that a dead worker's slots come free while the daemon is away.
  lease.reap(now, 8)
  local reply, terms = reserve(cjson.decode(ARGV[3]), now)
  -- On a line of their own, which the edge stores unread.
  return cjson.encode(reply) .. (terms and "\n" .. terms or "")
end

if operation == "settle_batches" then
  local fault
  for i = 3, #ARGV do
    fault = batch(ARGV[i], now) or fault
  end
  return fault or ""
end

if operation == "changes" then
  return outage.changes(ARGV[3])
end

if operation == "settle" then
  for i = 3, #ARGV do
    lease.settle(cjson.decode(ARGV[i]), now)
  end
  return #ARGV - 2
end

if operation == "renew" then
  local allowances = {}
  for i = 3, #ARGV, 2 do
    allowances[#allowances + 1] = lease.renew(ARGV[i], tonumber(ARGV[i + 1]) or 0, now)
  end
  return allowances
end

if operation == "reap" then
  return lease.reap(now, 200)
end

if operation == "standing" then
  local id, date = ARGV[3], ARGV[4]
  local reply = { lease.running(id) } ---@type any[]
  local quota = account.quota_of(id) or {}
  for _, meter in ipairs(quota.meters or {}) do
    for _, window in ipairs(meter.windows) do
      local gauge = account.gauge(id, quota, meter, window, { date = date }, now)
      local _, requests, tokens, money = counter.load(gauge.key, now)
      reply[#reply + 1] = {
        gauge.owner, gauge.model or "", window.name,
        requests, gauge.requests or 0, tokens, gauge.tokens or 0, money, gauge.money or 0,
      }
    end
  end
  return reply
end

return redis.error_reply("unknown operation")
