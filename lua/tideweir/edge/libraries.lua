-- The libraries that OpenResty calls resty.* and Debian calls nginx.*.

---@param name string
---@return any
local function either(name)
  local found, library = pcall(require, "resty." .. name)
  return found and library or require("nginx." .. name)
end

return { redis = either("redis"), sha256 = either("sha256"), string = either("string"), random = either("random") }
