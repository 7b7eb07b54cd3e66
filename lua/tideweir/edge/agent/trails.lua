-- Keeps each caller's trail in shared memory. Two workers may overwrite each other's update, which costs
-- a counter one request.

local behaviour = require("tideweir.agent.behaviour")
local ffi = require("ffi")

local IDLE_SECONDS = 120

local shared = ngx.shared.tideweir_trails
local packed = ffi.new([[struct {
  double last, id, stride; float requests, burst, repeats, steps, spread, crossed;
  uint32_t endpoint, latest, second, third, fourth;
}]])
local trail, SIZE = packed --[[@as Trail]], ffi.sizeof(packed) --[[@as integer]]

local M = {}

---@param name string?
local function load(name)
  local stored = name and shared:get(name)
  if stored and #stored == SIZE then
    ffi.copy(packed, stored, SIZE)
  else
    ffi.fill(packed, SIZE)
  end
end

---@param name string? nil for a request that is nobody's in particular
---@param visit Visit
---@param now number
---@return Trail trail good until the next call
function M.observe(name, visit, now)
  load(name)
  if name then
    behaviour.observe(trail, visit, now)
    shared:set(name, ffi.string(packed, SIZE), IDLE_SECONDS)
  end
  return trail
end

---@param name string
---@param served number
---@param now number
function M.waited(name, served, now)
  load(name)
  behaviour.waited(trail, served, now)
  shared:set(name, ffi.string(packed, SIZE), IDLE_SECONDS)
end

return M
