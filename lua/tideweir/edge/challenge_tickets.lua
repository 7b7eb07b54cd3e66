-- The tickets of challenges, captchas and passes, bound to the request at hand.

local bucket = require("tideweir.flood.bucket")
local crypto = require("tideweir.edge.crypto")
local libraries = require("tideweir.edge.libraries")
local redis = require("tideweir.edge.redis")
local redis_keys = require("tideweir.edge.keys")
local refusals = require("tideweir.edge.refusal")
local state = require("tideweir.edge.state")
local ticket = require("tideweir.challenge.ticket")
local work = require("tideweir.challenge.work")

local to_hex, var = libraries.string.to_hex, ngx.var
local counters, hashes = ngx.shared.tideweir_counters, crypto.hashes

local CHALLENGE_SECONDS = 300
-- The answers that one node reports to Redis, which bounds the memory that solvers can take there.
local REPORTS = { interval = 1 / 200, window = 5, bucket = "answers" }

local M = {}

---Binds a ticket to its purpose, the site, the address and the browser.
---@param purpose string
---@param client string
---@return string
local function terms(purpose, client)
  return purpose .. "\n" .. var.host .. "\n" .. to_hex(client) .. "\n" .. (var.http_user_agent or "")
end

---@param purpose string
---@param id string
---@param seconds number? by default, the life of a challenge
---@return string
function M.issue(purpose, id, seconds)
  return ticket.issue(hashes, state.snapshot.keys, terms(purpose, refusals.client()), id,
    state.now() + (seconds or CHALLENGE_SECONDS))
end

---@param purpose string
---@param client string
---@param issued string
---@param now number
---@return boolean
function M.valid(purpose, client, issued, now)
  return ticket.valid(hashes, state.snapshot.keys, terms(purpose, client), issued, now)
end

---@param purpose string
---@param client string
---@param answer Answer
---@param now number
---@return boolean proven its ticket is valid, and the work for it has been done
function M.proven(purpose, client, answer, now)
  return M.valid(purpose, client, answer.ticket, now)
    and work.proves(hashes, ticket.signature(answer.ticket), answer.proof)
end

---Uses a ticket up. While Redis is away, it is used up on this node alone.
---@param issued string
---@param counter_time number
---@return boolean unused
function M.spend(issued, counter_time)
  local id = ticket.id(issued)
  local _, err = counters:add("answer " .. id, true, CHALLENGE_SECONDS)
  if err == "exists" then
    return false
  end
  return bucket.take(counters --[[@as Counters]], REPORTS, "", counter_time) ~= nil
    or redis.call("set", redis_keys.ANSWER .. id, "", "NX", "EX", CHALLENGE_SECONDS) ~= ngx.null
end

return M
