-- Holds a key or a group to the live limits that the daemon has put on it after a spike.

local account = require("account")
local lease = require("lease")

local M = {}

local PREFIX = account.PREFIX
local SLOT_WAIT = 1000

---A token bucket, kept as the time at which it will be full again.
---@alias CurbBucket { key: string, full_at: number }

---@param curb table
---@param call table
---@return boolean
local function applies(curb, call)
  return not curb.type or (curb.type == call.type and curb.model == call.model)
end

---Checks a call against its key's curbs and its group's, and writes nothing. Malformed calls have buckets of
---their own, so that they cannot use up the room of good ones.
---@param call { key: string, group: string?, model: string, type: string, input: number, malformed: boolean? }
---@param now number
---@return table? refusal
---@return CurbBucket[] buckets as they would be after the call
function M.check(call, now)
  local owners, buckets = { call.key, call.group and "group:" .. call.group }, {}
  for _, owner in ipairs(owners) do
    local stored = redis.call("GET", PREFIX .. "curbs:" .. owner)
    for _, curb in ipairs(stored and cjson.decode(stored) or {}) do
      local wait = 0
      local function draw(measure, cost)
        local key = table.concat({ PREFIX .. "curbed", owner, measure, curb.type or "", curb.model or "" }, ":")
        local full_at = math.max(tonumber(redis.call("GET", key)) or 0, now)
        wait = math.max(wait, full_at - now - curb.burst)
        buckets[#buckets + 1] = { key = key, full_at = full_at + math.min(1000 * cost, curb.ends - now) }
      end
      if now < curb.ends and applies(curb, call) then
        draw(call.malformed and "malformed" or "calls", 1 / curb.rate)
        if curb.tokens and not call.malformed then
          draw("tokens", call.input / curb.tokens)
        end
        local full = curb.concurrency and not call.malformed and lease.running(owner) >= curb.concurrency
        if full or wait > 0 then
          return { refused = "curbed", owner = owner, cause = curb.cause, wait = full and SLOT_WAIT or wait }, {}
        end
      end
    end
  end
  return nil, buckets
end

---@param buckets CurbBucket[]
---@param now number
function M.take(buckets, now)
  for _, bucket in ipairs(buckets) do
    redis.call("SET", bucket.key, string.format("%.3f", bucket.full_at), "PX", math.ceil(bucket.full_at - now) + 1)
  end
end

return M
