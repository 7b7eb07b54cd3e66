-- The header filter: gives a browser that opens a page its device cookie, on a reply that no shared cache may keep.

local device = require("tideweir.edge.device")
local stamps = require("tideweir.edge.stamp")
local state = require("tideweir.edge.state")

local VALIDATORS = { "Cache-Control", "Expires", "ETag", "Last-Modified" }
local CDN_CONTROLS = { "CDN-Cache-Control", "Surrogate-Control" }

---@param name string of a header of the reply
---@return string[]
local function values_of(name)
  local values = ngx.header[name]
  return type(values) == "table" and values or { values }
end

---@param names string[]
---@return boolean
local function has_any(names)
  for _, name in ipairs(names) do
    if ngx.header[name] then
      return true
    end
  end
  return false
end

---Says whether no shared cache may keep the reply. With no CDN in the policy, one that says nothing is made so.
---@return boolean
local function keep_private()
  local control = "," .. table.concat(values_of("Cache-Control"), ","):lower():gsub("%s", "") .. ","
  if has_any(CDN_CONTROLS) or control:find("public") or control:find("s%-maxage") then
    return false
  elseif control:find(",private,") or control:find(",no%-store,") then
    return true
  elseif state.snapshot.behind_cdn or has_any(VALIDATORS) then
    return false
  end
  ngx.header["Cache-Control"] = "private"
  return true
end

local function offer()
  local snapshot = state.snapshot
  if snapshot and snapshot.device_cookie and snapshot.keys[1] and ngx.status == ngx.HTTP_OK
    and not ngx.is_subrequest and device.own_cookie() == 0 and keep_private() then
    local cookies = values_of("Set-Cookie")
    cookies[#cookies + 1] = device.new_cookie()
    ngx.header["Set-Cookie"] = cookies
  end
end

return function()
  if stamps.open_pages > 0 and select(2, stamps.get()) then
    offer()
  end
end
