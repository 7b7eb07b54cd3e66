-- Counts what goes wrong, and logs each kind once a minute at most. The line is written from a timer:
-- in a request, Nginx would append the request line, whose query may hold an API key.

local QUIET_SECONDS, REMEMBERED_SECONDS = 60, 3600

local waiting, logged_at, count = {}, {}, 0

local M = {}

---@param what string one of a fixed set of sentences
---@param cause any
function M.report(what, cause)
  count = count + 1
  if ngx.now() - (logged_at[what] or 0) >= QUIET_SECONDS then
    logged_at[what] = ngx.now()
    waiting[#waiting + 1] = "tideweir: " .. what .. (cause and ": " .. tostring(cause) or "")
  end
end

function M.flush()
  if count > 0 then
    for _, line in ipairs(waiting) do
      ngx.log(ngx.ERR, line)
      ngx.shared.tideweir_state:safe_set("last error", line:sub(1, 300), REMEMBERED_SECONDS)
    end
    ngx.shared.tideweir_state:incr("errors", count, 0)
    waiting, count = {}, 0
  end
end

return M
