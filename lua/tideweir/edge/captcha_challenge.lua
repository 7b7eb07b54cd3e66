-- The captcha for the request at hand: sends its page or its recording, and checks its answer.

local allowance = require("tideweir.challenge.allowance")
local captchas = require("tideweir.edge.captchas")
local crypto = require("tideweir.edge.crypto")
local page = require("tideweir.captcha_page")
local pool = require("tideweir.challenge.pool")
local refusals = require("tideweir.edge.refusal")
local state = require("tideweir.edge.state")
local ticket = require("tideweir.challenge.ticket")
local tickets = require("tideweir.edge.challenge_tickets")
local work = require("tideweir.challenge.work")

local counters = ngx.shared.tideweir_counters --[[@as CaptchaUses]]
local store = ngx.shared.tideweir_captchas --[[@as CaptchaStore]]

-- A ticket's id is this many random bytes, and then its picture's name.
local RANDOM_BYTES = 4

---@param banned boolean
---@param wrong boolean the last answer was
---@return string[] pieces text at odd places, and between them the names of what goes there
local function template(banned, wrong)
  local kept = { banned = banned, suspected = not banned, wrong = wrong }
  local html = page.html:gsub("{{count}}", work.COUNT):gsub("{{bits}}", work.BITS)
    :gsub("{{#(%a+)}}(.-){{/%1}}", function(name, text)
      return kept[name] and text or ""
    end)
  local pieces = {}
  for text, name in (html .. "{{end}}"):gmatch("(.-){{(%a+)}}") do
    pieces[#pieces + 1] = text
    pieces[#pieces + 1] = name ~= "end" and name or nil
  end
  return pieces
end

-- By whether the client is banned, and whether its last answer was wrong. Split once, to be cheap in a flood.
local TEMPLATES = {
  [false] = { [false] = template(false, false), [true] = template(false, true) },
  [true] = { [false] = template(true, false), [true] = template(true, true) },
}

local M = {}

---@param route Route
---@return string
local function purpose(route)
  return "captcha " .. route.id
end

---@param answer Answer
---@return string
local function picture_of(answer)
  return ticket.id(answer.ticket):sub(2 * RANDOM_BYTES + 1)
end

---@return boolean
function M.is_ready()
  if pool.is_empty(store) then
    captchas.want()
    return false
  end
  return state.snapshot.keys[1] ~= nil
end

---Wrong digits use the ticket up too, so each guess costs a page and a proof of work.
---@param route Route
---@param client string
---@param answer Answer
---@param now number
---@param counter_time number
---@return boolean
function M.is_right(route, client, answer, now, counter_time)
  return tickets.proven(purpose(route), client, answer, now) and tickets.spend(answer.ticket, counter_time)
    and pool.accepts(store, counters, picture_of(answer), answer.digits)
end

---@param route Route
---@param answer Answer
---@return boolean sent
function M.send_recording(route, answer)
  local client = refusals.client()
  local wav = tickets.proven(purpose(route), client, answer, state.now())
    and allowance.take_recording(counters, client, ticket.id(answer.ticket), ngx.now())
    and pool.media(store, counters, pool.recording_for(picture_of(answer), answer.language))
  if not wav then
    return false
  end
  refusals.send({ status = 200, code = "captcha", message = "" }, refusals.reference(), "audio/wav", wav)
  return true
end

---Nothing in the page comes from the request.
---@param route Route
---@param ban_wait number?
---@param after_wrong_answer boolean
---@return boolean sent
function M.send_page(route, ban_wait, after_wrong_answer)
  local browser = ngx.md5_bin(ngx.var.http_user_agent or ""):sub(1, 8)
  if not (M.is_ready() and allowance.take_page(counters, refusals.client(), browser, ngx.now())) then
    return false
  end
  captchas.want()
  local random = crypto.random_hex(RANDOM_BYTES)
  local picture, png = pool.draw(store, counters, tonumber(random, 16))
  if not (picture and png) then
    return false
  end
  local values = {
    ticket = tickets.issue(purpose(route), random .. picture), picture = ngx.encode_base64(png),
    reference = refusals.reference(),
  }
  local body = {}
  for i, piece in ipairs(TEMPLATES[ban_wait ~= nil][after_wrong_answer]) do
    body[i] = i % 2 == 0 and values[piece] or piece
  end
  ngx.header["Content-Security-Policy"] = page.policy
  refusals.send({ status = 403, code = "captcha", message = "", wait = ban_wait }, values.reference,
    "text/html; charset=utf-8", table.concat(body))
  return true
end

return M
