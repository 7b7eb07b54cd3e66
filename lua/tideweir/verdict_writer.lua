-- Writes the daemon's verdicts into the store that tideweir.verdicts reads. One worker at a time does.

local verdicts = require("tideweir.verdicts")

-- An entry outlives its expiry a little, in case this node's clock is corrected.
local GRACE = 60
local KINDS = { m = 0, a = 1, l = 2 }

local M = {}

---Makes the workers renew their view.
---@param store VerdictStore
local function announce(store)
  store:safe_set("version", (store:get("version") or 0) + 1)
end

---@param store VerdictStore
---@param entries string[] a subject, then its terms, and so on; empty terms remove the entry
---@param now number
---@return boolean all_fitted
function M.apply(store, entries, now)
  local generation, shapes = store:get("generation") or 0, store:get("shapes") or ""
  local in_use, changed, all_fitted = verdicts.shape_set(shapes), false, true
  for i = 1, #entries, 2 do
    local subject, terms = entries[i], entries[i + 1]
    local shape, millis = subject:sub(1, 3), tonumber(terms:sub(2))
    local ends, owner = millis and millis / 1000 or math.huge, verdicts.owner_key(subject)
    if terms == "" or ends + GRACE < now + 1 then
      store:safe_set(subject, nil)
    else
      if not in_use[shape] then
        if store:safe_set("shapes", shapes .. shape) then
          in_use[shape], shapes, changed = true, shapes .. shape, true
        else
          -- The failed write has dropped the old value, without which no entry is looked up.
          store:safe_set("shapes", shapes)
          all_fitted = false
        end
      end
      local flags = generation * 4 + KINDS[terms:sub(1, 1)]
      all_fitted = store:safe_set(subject, ends, millis and ends - now + GRACE or 0, flags) and all_fitted
      if owner and ends > (store:get(owner) or 0) then
        all_fitted = store:safe_set(owner, ends, ends - now + GRACE) and all_fitted
      end
    end
    changed = changed or not (owner or verdicts.is_client_ban(shape))
  end
  if changed then
    announce(store)
  end
  return all_fitted and true or false
end

---Starts loading the full set. What is there stays in force meanwhile.
---@param store VerdictStore
function M.begin_full_load(store)
  store:safe_set("generation", (store:get("generation") or 0) + 1)
  -- Written now, while there is room for them.
  store:safe_set("floor", store:get("floor") or 0)
  store:safe_set("shapes", store:get("shapes") or "")
  announce(store)
end

---Retires whatever the full set did not include.
---@param store VerdictStore
function M.end_full_load(store)
  store:safe_set("floor", store:get("generation"))
  announce(store)
end

return M
