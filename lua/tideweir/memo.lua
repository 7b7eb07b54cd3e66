-- Remembers what a function makes of a string. LuaJIT cannot compile patterns, and calls repeat their paths and names.

local MOST_ENTRIES, LONGEST_KEY = 2000, 256

---Callers choose the strings, so the memory is bounded.
---@generic T
---@param compute fun(key: string): T never nil
---@return fun(key: string): T
return function(compute)
  local known, count = {}, 0
  return function(key)
    local value = known[key]
    if value == nil then
      value = compute(key)
      if count == MOST_ENTRIES then
        known, count = {}, 0
      end
      if #key <= LONGEST_KEY then
        known[key], count = value, count + 1
      end
    end
    return value
  end
end
