-- Answers the requests that the flood guard does not pass on.

local challenge = require("tideweir.edge.challenge")
local device = require("tideweir.edge.device")
local mark = require("tideweir.mark")
local outcomes = require("tideweir.outcome")
local refusals = require("tideweir.edge.refusal")
local state = require("tideweir.edge.state")

local get_method = ngx.req.get_method

local FORM_ADVICE = "\nYour form was not sent. Open any page of this site in another tab, then reload this one."

local BANNED = { status = 403, code = "banned", message = "Requests from this address are blocked." }
local LIMITED = { status = 429, code = "address_rate", message = "Too many requests from this address." }
local SHED = { status = 429, code = "shed", message = "The site is very busy; please try again shortly." }
local GATED = { status = 429, code = "challenged", message = "Requests like this one are being held back for now." }

local M = {}

---@type table<Outcome, Refusal|true>
M.SENT_FOR = {
  [outcomes.BANNED] = BANNED, [outcomes.BANNED_AUTOMATICALLY] = BANNED, [outcomes.BANNED_LONG] = BANNED,
  [outcomes.THROTTLED] = LIMITED, [outcomes.PACED] = LIMITED, [outcomes.SHED] = SHED,
  [outcomes.SUSPECTED] = GATED, [outcomes.CAPTCHA] = GATED,
  [outcomes.CHALLENGED] = true, [outcomes.SOLVED] = true, [outcomes.CAPTCHA_SOLVED] = true,
}

---@param outcome Outcome
---@param wait number
---@return Refusal
function M.refusal(outcome, wait)
  local kind = M.SENT_FOR[outcome] --[[@as Refusal]]
  return { status = kind.status, code = kind.code, message = kind.message, wait = wait }
end

---@param outcome Outcome
---@param wait number
---@param route Route
---@return boolean sent
local function send_page(outcome, wait, route)
  local solvable = outcome == outcomes.BANNED_AUTOMATICALLY or M.SENT_FOR[outcome] == GATED
  if not solvable or route.no_challenge or not challenge.visitor.can_solve() then
    return false
  elseif outcome == outcomes.SUSPECTED then
    challenge.serve(route)
    return true
  end
  return challenge.serve_captcha(route, outcome == outcomes.BANNED_AUTOMATICALLY and wait or nil)
end

---@param outcome Outcome
---@param wait number
---@param route Route
---@param client string
function M.send(outcome, wait, route, client)
  if outcome == outcomes.CHALLENGED then
    return challenge.serve(route)
  elseif outcome == outcomes.SOLVED or outcome == outcomes.CAPTCHA_SOLVED then
    return challenge.admit(outcome == outcomes.SOLVED and 1 or 2)
  -- A proxy's connection carries other people's requests too.
  elseif outcome == outcomes.BANNED_LONG and state.snapshot.close_long_bans and device.peer_marks() == mark.DIRECT then
    return ngx.exit(ngx.HTTP_CLOSE)
  elseif send_page(outcome, wait, route) then
    return
  end
  local refusal, reference = M.refusal(outcome, wait), refusals.reference(client)
  local passable = (outcome == outcomes.SHED or refusal.code == GATED.code) and not route.no_challenge
  local advice = passable and get_method() == "POST" and challenge.wants_page() and FORM_ADVICE or ""
  refusals.send(refusal, reference, "text/plain", refusal.message .. advice .. "\nReference: " .. reference .. "\n")
end

return M
