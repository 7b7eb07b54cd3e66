-- Where clients, devices and botnets' signatures stand on the ladder, as daemon/rung writes it. The daemon renews
-- what still holds, so the store may drop its idlest entries. spec/vectors/rungs.json pins the format.

local char, floor, max, sub = string.char, math.floor, math.max, string.sub

local MEMO_SIZE = 10000
-- An entry outlives its end a little, in case this node's clock is corrected.
local GRACE = 60
local PROBATION = 0.5
-- These keys say until when there are any entries, and any signatures. No subject starts with a capital.
local ANY, SIGNATURES = "Any", "Signatures"

---@class Terms
---@field gate integer the level of the pass that it takes; 3 is a ban that a captcha lifts
---@field factor number
---@field shape number? the gate is for requests of this shape alone
---@field ends number
---@field observed boolean?
---@field degraded boolean?
---@field shared boolean?
---@field trusted boolean?
---@field shadow boolean?

---@class RungStore
---@field get fun(self: RungStore, key: string): any
---@field set fun(self: RungStore, key: string, value: any, ttl: number?)

---One worker's view.
---@class Rungs
---@field store RungStore
---@field any boolean
---@field signatures boolean

---@class Target
---@field shape number
---@field params number
---@field query boolean
---@field referred boolean
---@field asset boolean

local memo, memo_size = {}, 0

local M = {}

---@param text string
---@return { terms: Terms, probation: number, lasts: number }
local function parse(text)
  local gate, flags, factor, shape, ends, probation = text:match("^(%d)(%l*) (%S+) (%d+) (%d+) (%d+)$")
  local function has(flag)
    return flags:find(flag, 1, true) ~= nil
  end
  local entry = {
    probation = tonumber(probation),
    terms = {
      gate = tonumber(gate), factor = tonumber(factor), shape = shape ~= "0" and tonumber(shape) or nil,
      ends = tonumber(ends), observed = has("o"), degraded = has("d"), shared = has("m"), trusted = has("t"),
      shadow = has("s"),
    },
  }
  entry.lasts = max(entry.terms.ends, entry.probation)
  if memo_size >= MEMO_SIZE then
    memo, memo_size = {}, 0
  end
  memo[text], memo_size = entry, memo_size + 1
  return entry
end

---@param store RungStore
---@param entries string[] a subject, then its terms, and so on; empty terms remove the entry
---@param now number
function M.apply(store, entries, now)
  local any, signatures = store:get(ANY) or 0, store:get(SIGNATURES) or 0
  for i = 1, #entries, 2 do
    local subject, text = entries[i], entries[i + 1]
    local lasts = text ~= "" and (memo[text] or parse(text)).lasts or 0
    if lasts <= now then
      store:set(subject, nil)
    else
      store:set(subject, text, lasts - now + GRACE)
      any = max(any, lasts)
      if not subject:find("^[cd]") then
        signatures = max(signatures, lasts)
      end
    end
  end
  store:set(ANY, any)
  store:set(SIGNATURES, signatures)
end

---@param rungs Rungs
---@param now number
function M.refresh(rungs, now)
  rungs.any, rungs.signatures = (rungs.store:get(ANY) or 0) > now, (rungs.store:get(SIGNATURES) or 0) > now
end

---@param rungs Rungs
---@param subject string
---@param now number
---@return Terms?
function M.terms(rungs, subject, now)
  local text = rungs.store:get(subject)
  local entry = text and (memo[text] or parse(text))
  if not entry or entry.lasts <= now then
    return nil
  end
  local terms = entry.terms
  if terms.ends <= now then
    terms = { gate = 0, factor = 1, ends = entry.lasts }
  end
  if entry.probation > now and terms.factor > PROBATION then
    return setmetatable({ factor = PROBATION }, { __index = terms })
  end
  return terms
end

---@param number number below 2^32
---@return string
function M.bytes(number)
  return char(floor(number / 2 ^ 24), floor(number / 2 ^ 16) % 256, floor(number / 256) % 256, number % 256)
end

---Lists the subjects by which a botnet may be known, as daemon/botnet names them.
---@param client string
---@param fingerprint number
---@param target Target
---@return string[]
function M.signatures(client, fingerprint, target)
  local referred, agent, shape = target.referred and 1 or 0, M.bytes(fingerprint), M.bytes(target.shape)
  return {
    "n" .. sub(client, 1, #client * 3 / 4),
    "e" .. agent .. shape .. sub(M.bytes(target.params), 3) .. char(referred),
    "p" .. shape .. char(referred + (target.query and 2 or 0)),
    "f" .. agent .. char(referred),
    #client == 8 and "n" .. sub(client, 1, 4) or nil,
  }
end

return M
