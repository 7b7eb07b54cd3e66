-- Works out what a request asks for, and the question that the call script answers.

local estimate = require("tideweir.llm.estimate")
local fields = require("tideweir.llm.fields")
local json = require("tideweir.llm.json")
local memo = require("tideweir.memo")
local other = require("tideweir.llm.api.other")
local reject = require("tideweir.llm.reject")

---@class Ask: Wants
---@field kind "metered"|"flat"|"free"|"other"
---@field api Api? nil if the reply is not read
---@field text number
---@field other_input number
---@field output number to reserve
---@field capped boolean
---@field price table?
---@field flat_cost number?
---@field unpriced boolean?
---@field uses_model boolean it runs a model, or may: its body could not be read

---@class Call
---@field id string
---@field route string
---@field endpoint Endpoint
---@field ask Ask
---@field account Account?
---@field grant table? the call script's answer
---@field allowance number? the most output that the key has room for
---@field forwards_key boolean?
---@field hides_usage boolean?
---@field accept_encoding string|string[]|nil the client's
---@field reply Reply?
---@field outrun Refusal? why its stream would be ended, if not for the key's quota
---@field cut boolean? the stream outran the quota, and its error event has been sent
---@field replacement string? sent instead of the upstream's body
---@field status integer?
---@field request_id string?
---@field actual_tokens string?
---@field heard boolean?
---@field heard_at number
---@field renewed_at number

local M = {}

---@param endpoint Endpoint
---@param content_type any
---@return boolean
function M.needs_body(endpoint, content_type)
  if endpoint.kind == "metered" then
    return true
  end
  return endpoint.kind ~= "free" and endpoint.has_body and not tostring(content_type):find("^multipart/")
end

---@param models table[]
---@return fun(name: string): table
local function entry_finder(models)
  return memo(function(name)
    for _, entry in ipairs(models) do
      if name:lower():find(entry.pattern) then
        return entry
      end
    end
    return models[#models]
  end)
end

---@param llm table
---@param name string?
---@return table
local function model_entry(llm, name)
  llm.entry_of = llm.entry_of or entry_finder(llm.models)
  return llm.entry_of(name or "")
end

---@param settings table
---@param name string
---@return { tokens: number?, cost: number? }
local function flat_charge(settings, name)
  if not settings.flat_charges[name] then
    reject(403, "unmetered",
      "This call (" .. name .. ") spends money that cannot be metered, and the policy gives it no flat charge.")
  end
  return settings.flat_charges[name]
end

---@param ask Ask
---@param entry table
---@param settings table
local function size(ask, entry, settings)
  if ask.hosted_tools then
    ask.other_input = ask.other_input + entry.media.reference
  end
  local input = ask.text + ask.other_input
  if input > (settings.max_input_tokens or math.huge) then
    reject(413, "prompt_too_large",
      ("The prompt is about %.0f tokens; this route takes at most %.0f."):format(input, settings.max_input_tokens))
  end
  ask.capped, ask.output = ask.cap ~= nil, (ask.cap or entry.default_output) * (ask.choices or 1)
end

---Raises a Refusal if the request is malformed or cannot be metered.
---@param endpoint Endpoint
---@param text string? the body
---@param settings table the route's
---@param llm table the snapshot's llm part
---@param seed integer picks the sample of a long prompt
---@return Ask
function M.read(endpoint, text, settings, llm, seed)
  local body, problem, escaped
  if text then
    body, problem, escaped = json.decode_request(text)
  end
  if not body and endpoint.kind == "metered" then
    reject(400, "invalid_json", "The request body " .. problem .. ".")
  end
  local api = endpoint.api or other
  local ask = (body and api.read(body, endpoint) or {}) --[[@as Ask]]
  ask.model, ask.flat = fields.model(endpoint.model or ask.model), endpoint.flat or ask.flat
  ask.kind, ask.text, ask.other_input, ask.output, ask.capped = ask.flat and "flat" or endpoint.kind, 0, 0, 0, true
  local unread = endpoint.has_body and not body and text ~= ""
  ask.uses_model = ask.kind ~= "free" and (ask.kind ~= "other" or ask.model ~= nil or unread)

  if ask.flat then
    local flat = flat_charge(settings, ask.flat)
    ask.other_input, ask.flat_cost, ask.unpriced = flat.tokens or 0, flat.cost, not flat.cost
  elseif ask.kind == "free" then
    ask.model = nil
  else
    local entry = model_entry(llm, ask.model)
    ask.api, ask.price = endpoint.api, entry.price
    ask.unpriced = not entry.price and ask.uses_model
    if ask.surcharge then
      ask.flat_cost = flat_charge(settings, ask.surcharge).cost
      ask.unpriced = ask.unpriced or not ask.flat_cost
    end
    if body and escaped and ask.kind == "metered" then
      ask.text, ask.other_input = estimate(body, escaped, entry.media, seed)
      size(ask, entry, settings)
    end
  end
  return ask
end

---@param days table[]
---@param now number
---@return integer? index nil outside the calendar
local function find_day(days, now)
  local i = math.max(math.floor((now - days[1].from) / 86400), 1)
  while days[i + 1] and days[i + 1].from <= now do
    i = i + 1
  end
  return days[i + 1] and days[i].from <= now and i or nil
end

---@param call Call
---@param llm table
---@param now number
---@return table? question nil if the snapshot's calendar has run out
function M.question(call, llm, now)
  local days, ask = llm.days, call.ask
  local i = find_day(days, now)
  if not i then
    return nil
  end
  local day = days[i]
  if not day.window then
    local next_month = i + 1
    while days[next_month + 1] and days[next_month].date:sub(1, 7) == day.date:sub(1, 7) do
      next_month = next_month + 1
    end
    day.window = { date = day.date, ends = days[i + 1].from * 1000, month_ends = days[next_month].from * 1000 }
  end
  return {
    id = call.id, route = call.route, kind = ask.kind, model = ask.model, currency = llm.currency,
    day = day.window, hour = day.from + math.floor((now - day.from) / 3600) * 3600,
    text = ask.text, other_input = ask.other_input, all_text = ask.other_input == 0,
    output = ask.output, capped = ask.capped, price = ask.price, flat_cost = ask.flat_cost, unpriced = ask.unpriced,
    uses_model = ask.uses_model, type = call.endpoint.type,
  }
end

return M
