-- What the flood guard did with a request, and why. The numbers travel in events (daemon/event).

---@alias Outcome integer

return {
  ALLOWED = 0,
  ALLOW_LISTED = 1,
  PROXIED = 2,
  EXEMPT = 3,
  THROTTLED = 4,
  BANNED = 5,
  WOULD_THROTTLE = 6,
  WOULD_BAN = 7,
  SHED = 8,
  WOULD_SHED = 9,
  CHALLENGED = 10,
  WOULD_CHALLENGE = 11,
  SOLVED = 12,
  PACED = 13,
  WOULD_PACE = 14,
  OBSERVED = 15,
  DELAYED = 16,
  DEGRADED = 17,
  WOULD_DEGRADE = 18,
  SUSPECTED = 19,
  WOULD_SUSPECT = 20,
  CAPTCHA = 21,
  WOULD_CAPTCHA = 22,
  CAPTCHA_SOLVED = 23,
  BANNED_AUTOMATICALLY = 24,
  BANNED_LONG = 25,
}
