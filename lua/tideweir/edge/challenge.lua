-- The proof-of-work challenge for the request at hand: serves the page, takes its answer, and reads the pass.

local bucket = require("tideweir.flood.bucket")
local crypto = require("tideweir.edge.crypto")
local libraries = require("tideweir.edge.libraries")
local page = require("tideweir.challenge_page")
local redis = require("tideweir.edge.redis")
local redis_keys = require("tideweir.edge.keys")
local refusals = require("tideweir.edge.refusal")
local request = require("tideweir.challenge.request")
local state = require("tideweir.edge.state")
local ticket = require("tideweir.challenge.ticket")
local work = require("tideweir.challenge.work")

local get_method, to_hex, var = ngx.req.get_method, libraries.string.to_hex, ngx.var
local counters, hashes = ngx.shared.tideweir_counters, crypto.hashes

local CHALLENGE_SECONDS, PASS_SECONDS = 300, 1800
local COOKIE = "tideweir_pass"
-- The answers that one node reports to Redis, which bounds the memory that solvers can take there.
local REPORTS = { interval = 1 / 200, window = 5, bucket = "answers" }

-- Split once, so that serving the page is one concatenation.
local BEFORE, BETWEEN, AFTER = page.html:gsub("{{count}}", work.COUNT):gsub("{{bits}}", work.BITS)
  :match("^(.*){{ticket}}(.*){{reference}}(.*)$")

local M = {}

---Binds a ticket to its purpose, the site, the address and the browser.
---@param purpose string
---@param client string
---@return string
local function terms(purpose, client)
  return purpose .. "\n" .. var.host .. "\n" .. to_hex(client) .. "\n" .. (var.http_user_agent or "")
end

---@param route Route
---@param client string
---@return string
local function challenge_terms(route, client)
  return terms("challenge " .. route.id, client)
end

---Uses an answer up. While Redis is away, it is used up on this node alone.
---@param id string
---@param counter_time number
---@return boolean unused
local function spend(id, counter_time)
  local _, err = counters:add("answer " .. id, true, CHALLENGE_SECONDS)
  if err == "exists" then
    return false
  end
  return bucket.take(counters --[[@as Counters]], REPORTS, "", counter_time) ~= nil
    or redis.call("set", redis_keys.ANSWER .. id, "", "NX", "EX", CHALLENGE_SECONDS) ~= ngx.null
end

---@param client string
---@param now number
---@return string? id
---@return integer? level 1 for a proof of work, 2 for a captcha
local function pass(client, now)
  local cookie = var["cookie_" .. COOKIE]
  if cookie and ticket.valid(hashes, state.snapshot.keys, terms("pass", client), cookie, now) then
    local id = ticket.id(cookie)
    return id, id:sub(1, 1) == "2" and 2 or 1
  end
end

---@return boolean
function M.wants_page()
  return request.wants_page(var.http_accept, var.http_sec_fetch_dest, var.http_user_agent)
end

---A request to the site.
---@type Visitor
M.visitor = {
  pass = pass,
  can_solve = function()
    return get_method() == "GET" and state.snapshot.keys[1] ~= nil and M.wants_page()
  end,
  answer = function(route, client, now, counter_time)
    local answer = get_method() == "GET" and request.answer(var.request_uri)
    if not answer then
      return nil
    end
    local challenge, proof = answer:sub(1, ticket.LENGTH), answer:sub(ticket.LENGTH + 1)
    local right = ticket.valid(hashes, state.snapshot.keys, challenge_terms(route, client), challenge, now)
      and work.proves(hashes, ticket.signature(challenge), proof) and spend(ticket.id(challenge), counter_time)
    return right and "right" or "wrong"
  end,
}

---A call to an LLM, which is refused in its API's dialect and never with a page.
---@type Visitor
M.caller = {
  pass = pass,
  can_solve = function()
    return false
  end,
  answer = function()
    return nil
  end,
}

---Sends the page. Nothing in it comes from the request.
---@param route Route
function M.serve(route)
  local id, reference = crypto.random_hex(8), refusals.reference()
  local challenge = ticket.issue(hashes, state.snapshot.keys, challenge_terms(route, refusals.client()), id,
    state.now() + CHALLENGE_SECONDS)
  ngx.header["Content-Security-Policy"] = page.policy
  refusals.send({ status = 403, code = "challenge", message = "" }, reference, "text/html; charset=utf-8",
    BEFORE .. challenge .. BETWEEN .. reference .. AFTER)
end

---@return boolean
function M.has_captchas()
  return false
end

---@param _route Route
---@param _ban_wait number?
---@return boolean sent
function M.serve_captcha(_route, _ban_wait)
  return false
end

---Hands a pass to a request whose answer was right, and sends it back to where it was going.
---@param level integer? 1, the default, for a proof of work; 2 for a captcha
function M.admit(level)
  local answer, clean = request.answer(var.request_uri)
  -- After its level, the pass keeps the challenge's id, so that one solution never earns two allowances.
  local issued = ticket.issue(hashes, state.snapshot.keys, terms("pass", refusals.client()),
    (level or 1) .. ticket.id(answer --[[@as string]]):sub(2), state.now() + PASS_SECONDS)
  ngx.header["Set-Cookie"] = ("%s=%s; Path=/; Max-Age=%d; HttpOnly; SameSite=Lax%s")
    :format(COOKIE, issued, PASS_SECONDS, var.scheme == "https" and "; Secure" or "")
  ngx.header["Location"] = clean
  refusals.send({ status = 303, code = "solved", message = "" }, refusals.reference(), "text/plain", "Thank you.\n")
end

return M
