-- Challenges for the request at hand: serves a page, takes its answer, and gives and reads the pass.

local captcha = require("tideweir.edge.captcha_challenge")
local crypto = require("tideweir.edge.crypto")
local page = require("tideweir.challenge_page")
local refusals = require("tideweir.edge.refusal")
local request = require("tideweir.challenge.request")
local state = require("tideweir.edge.state")
local ticket = require("tideweir.challenge.ticket")
local tickets = require("tideweir.edge.challenge_tickets")
local work = require("tideweir.challenge.work")

local get_method, var = ngx.req.get_method, ngx.var

local PASS_SECONDS = 1800
local COOKIE = "tideweir_pass"

-- Split once, so that serving the page is one concatenation.
local BEFORE, BETWEEN, AFTER = page.html:gsub("{{count}}", work.COUNT):gsub("{{bits}}", work.BITS)
  :match("^(.*){{ticket}}(.*){{reference}}(.*)$")

local M = {}

---@param route Route
---@return string
local function purpose(route)
  return "challenge " .. route.id
end

---@return Answer?
local function sent_answer()
  local text = get_method() == "GET" and request.answer(var.request_uri)
  return text and request.parts(text) or nil
end

---@param client string
---@param now number
---@return string? id
---@return integer? level 1 for a proof of work, 2 for a captcha
local function pass(client, now)
  local cookie = var["cookie_" .. COOKIE]
  if cookie and tickets.valid("pass", client, cookie, now) then
    local id = ticket.id(cookie)
    return id, id:sub(1, 1) == "2" and 2 or 1
  end
end

---@return boolean
function M.wants_page()
  return request.wants_page(var.http_accept, var.http_sec_fetch_dest, var.http_user_agent)
end

---@return boolean
local function wants_recording()
  local answer = sent_answer()
  return answer ~= nil and answer.language ~= nil
end

---A request to the site.
---@type Visitor
M.visitor = {
  pass = pass,
  can_solve = function()
    return get_method() == "GET" and state.snapshot.keys[1] ~= nil and (M.wants_page() or wants_recording())
  end,
  -- An answer is used up by being checked, so ask once for each request.
  answer = function(route, client, now, counter_time)
    local answer = sent_answer()
    if not answer or answer.language then
      return nil
    elseif answer.digits then
      return captcha.is_right(route, client, answer, now, counter_time) and "captcha" or "wrong"
    end
    return tickets.proven(purpose(route), client, answer, now) and tickets.spend(answer.ticket, counter_time)
      and "right" or "wrong"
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

---Sends the proof-of-work page. Nothing in it comes from the request.
---@param route Route
function M.serve(route)
  local reference = refusals.reference()
  ngx.header["Content-Security-Policy"] = page.policy
  refusals.send({ status = 403, code = "challenge", message = "" }, reference, "text/html; charset=utf-8",
    BEFORE .. tickets.issue(purpose(route), crypto.random_hex(8)) .. BETWEEN .. reference .. AFTER)
end

M.has_captchas = captcha.is_ready

---Sends the captcha page, or the recording that such a page asks for.
---@param route Route
---@param ban_wait number? seconds that are left of the client's ban
---@return boolean sent false if the client has had too many, or there is none
function M.serve_captcha(route, ban_wait)
  local answer = sent_answer()
  if answer and answer.language then
    return captcha.send_recording(route, answer)
  end
  return captcha.send_page(route, ban_wait, answer ~= nil and answer.digits ~= nil)
end

---Hands a pass to a request whose answer was right, and sends it back to where it was going.
---@param level integer? 1, the default, for a proof of work; 2 for a captcha
function M.admit(level)
  local answer, clean = request.answer(var.request_uri)
  local _, held = pass(refusals.client(), state.now())
  -- A tab that was slow with its proof of work must not undo another's captcha.
  if (level or 1) >= (held or 1) then
    -- After its level, the pass keeps the challenge's id, so that one solution never earns two allowances.
    local issued = tickets.issue("pass", (level or 1) .. ticket.id(answer --[[@as string]]):sub(2), PASS_SECONDS)
    ngx.header["Set-Cookie"] = ("%s=%s; Path=/; Max-Age=%d; HttpOnly; SameSite=Lax%s")
      :format(COOKIE, issued, PASS_SECONDS, var.scheme == "https" and "; Secure" or "")
  end
  ngx.header["Location"] = clean
  refusals.send({ status = 303, code = "solved", message = "" }, refusals.reference(), "text/plain", "Thank you.\n")
end

return M
