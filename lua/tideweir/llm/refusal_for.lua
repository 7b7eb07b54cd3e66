-- Puts a refusal from the call script into words for the caller.

local BAD_KEYS = {
  unknown_key = "The API key is not valid.",
  revoked_key = "The API key has been revoked.",
  rotated_key = "The API key has been replaced by a newer one.",
  expired_key = "The API key has expired.",
}

local CURBS = {
  spike = "a sudden rise in its use", malformed = "a burst of bad requests", slow_calls = "a pile-up of slow calls",
  pressure = "a rise in its use while the backend is overloaded",
}

---@param answer table
---@param amount number
---@param currency string?
---@return string
local function quantity(answer, amount, currency)
  if answer.refused == "money" then
    return ("%.9f"):format(amount / 1e9):gsub("0+$", ""):gsub("%.$", "") .. " " .. currency
  end
  return ("%.0f"):format(amount) .. " " .. (amount == 1 and answer.refused:sub(1, -2) or answer.refused)
end

---@param answer table
---@param currency string?
---@return string
local function over_limit(answer, currency)
  local whose = answer.owner:find("^group:") and "The key's group" or "The key"
  local on_model = answer.model and " on " .. answer.model or ""
  if answer.refused == "curbed" then
    return ("%s is held near its usual pace for a while, after %s."):format(whose, CURBS[answer.cause])
  elseif answer.refused == "concurrency" then
    return ("%s may run %.0f at a time%s, and that many calls are running."):format(whose, answer.limit, on_model)
  end
  local limit = quantity(answer, answer.limit, currency) .. " per " .. answer.window .. on_model
  local needed = quantity(answer, answer.needed, currency)
  if answer.never then
    return ("This call can never fit: it needs %s, and %s may use %s. Shorten the prompt or lower the output cap.")
      :format(needed, whose:lower(), limit)
  end
  return ("%s may use %s%s. It has used or reserved %s, and this call needs %s."):format(whose, limit,
    answer.reduced and ", reduced after unusual use" or "", quantity(answer, answer.used, currency), needed)
end

---@param answer table
---@param ask Ask?
---@param currency string?
---@return Refusal
return function(answer, ask, currency)
  local refusal = { status = 403, code = answer.refused, key = answer.key, final = true, message = "" }
  local model = ask and ask.model and "the model '" .. ask.model .. "'"
  if BAD_KEYS[answer.refused] then
    refusal.status, refusal.message = 401, BAD_KEYS[answer.refused]
  elseif answer.refused == "model_not_allowed" then
    refusal.param = "model"
    refusal.message = model and "The key may not use " .. model .. "."
      or "The key may use only certain models, and this call names none."
  elseif answer.refused == "no_price" then
    refusal.message = "The key has a money budget, and the policy has no price for "
      .. (ask and (ask.flat or ask.surcharge) or model or "a call that names no model") .. "."
  else
    refusal.status, refusal.message, refusal.grant = 429, over_limit(answer, currency), answer
    refusal.final, refusal.wait = answer.never, not answer.never and math.max(answer.wait, 1) / 1000 or nil
  end
  return refusal
end
