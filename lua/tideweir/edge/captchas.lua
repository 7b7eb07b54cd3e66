-- Copies the daemon's captchas from Redis into shared memory, and tells it when they are in use. One worker does.

local faults = require("tideweir.edge.faults")
local keys = require("tideweir.edge.keys")
local pool = require("tideweir.challenge.pool")
local redis = require("tideweir.edge.redis")

local POLL_SECONDS = 1

local store = ngx.shared.tideweir_captchas
local polled_at, followed = 0, nil

local M = {}

---Asks the daemon to keep the pool fresh. Any worker may call it, as often as it likes.
function M.want()
  store:safe_set("wanted", true)
end

---@param names string[]
---@return string[]?
local function fetch(names)
  local captchas = redis.call("hmget", keys.CAPTCHAS, unpack(names))
  -- A batch is written and dropped whole. After a reload, the new worker takes over.
  return captchas and captchas[1] ~= ngx.null and not ngx.worker.exiting() and captchas or nil
end

function M.refresh()
  if math.abs(ngx.now() - polled_at) < POLL_SECONDS then
    return
  end
  polled_at = ngx.now()
  local list = redis.call("hget", keys.CAPTCHAS, "batches")
  if list and store:get("wanted") then
    store:safe_set("wanted", false)
    redis.call("hset", keys.CAPTCHAS, "wanted", 1)
  end
  -- When Redis is away or has lost them, the captchas that are here stay in use.
  if type(list) ~= "string" or list == followed or ngx.worker.exiting() then
    return
  end
  local result = pool.follow(store --[[@as CaptchaStore]], list, fetch)
  followed = result ~= "interrupted" and list or nil
  if result == "full" then
    faults.report("tideweir_captchas is too small to hold every captcha; make it larger in sizes.conf")
  end
end

return M
