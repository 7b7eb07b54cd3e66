-- Fills in $tideweir_action and $tideweir_reason, for access logs. A request that simply passes keeps their defaults.

local outcomes = require("tideweir.outcome")

local var = ngx.var

---@type table<Outcome, string[]>
local WORDS = {}
for name, words in pairs({
  ALLOW_LISTED = "allow allow_list", PROXIED = "allow proxy", EXEMPT = "allow exempt", OBSERVED = "observe risk",
  DELAYED = "delay limit", DEGRADED = "degrade risk", WOULD_DEGRADE = "would_degrade risk",
  THROTTLED = "throttle limit", WOULD_THROTTLE = "would_throttle limit",
  PACED = "throttle crawler_limit", WOULD_PACE = "would_throttle crawler_limit",
  SHED = "throttle defence", WOULD_SHED = "would_throttle defence",
  CHALLENGED = "challenge defence", WOULD_CHALLENGE = "would_challenge defence",
  SUSPECTED = "challenge risk", WOULD_SUSPECT = "would_challenge risk",
  CAPTCHA = "captcha risk", WOULD_CAPTCHA = "would_captcha risk",
  SOLVED = "solved challenge", CAPTCHA_SOLVED = "solved captcha",
  BANNED = "ban manual", BANNED_AUTOMATICALLY = "ban automatic", BANNED_LONG = "ban long",
  WOULD_BAN = "would_ban automatic",
}) do
  WORDS[outcomes[name]] = { words:match("(%S+) (%S+)") }
end

local M = {}

---@param action string
---@param reason string
function M.set(action, reason)
  var.tideweir_action, var.tideweir_reason = action, reason
end

---@param outcome Outcome any but ALLOWED
function M.of_flood(outcome)
  M.set(WORDS[outcome][1], WORDS[outcome][2])
end

return M
