-- Gives back all that is reserved in some windows.

local counter = require("counter")

for _, key in ipairs(KEYS) do
  -- Beside the windows are the notes of their budgets' alerts.
  local slices = not key:find(":noticed:%d+:%d+$") and counter.load(key, 0) or {}
  for _, slice in ipairs(slices) do
    slice[counter.TOKENS], slice[counter.MONEY] = slice[counter.SETTLED_TOKENS], slice[counter.SETTLED_MONEY]
  end
  if slices[1] then
    redis.call("SET", key, cmsgpack.pack(slices), "KEEPTTL")
  end
end
return 1
