-- Lets long background work give way to requests.

local SLICE_SECONDS = 0.002

local M = {}

---Returns a function to call between steps: it sleeps whenever the work has run for a slice.
---@return fun()
function M.new()
  ngx.update_time()
  local resumed = ngx.now()
  return function()
    ngx.update_time()
    -- Nothing can sleep as Nginx starts.
    if math.abs(ngx.now() - resumed) >= SLICE_SECONDS and ngx.get_phase() == "timer" then
      ngx.sleep(0.001)
      resumed = ngx.now()
    end
  end
end

return M
