-- Asks Redis to admit a call, and remembers refusals for a moment so that a flood of them stays away from it.
-- While Redis is away, a call is admitted on its key's allowance or not at all.

local allowances = require("tideweir.edge.llm.allowances")
local calls = require("tideweir.edge.llm.calls")
local cjson = require("cjson").new()
local lrucache = require("resty.lrucache")
local refusal_for = require("tideweir.llm.refusal_for")
local request = require("tideweir.llm.request")
local script = require("tideweir.edge.llm.script")
local settlement = require("tideweir.llm.settlement")
local state = require("tideweir.edge.state")
local tallies = require("tideweir.edge.llm.tallies")

local REFUSAL_SECONDS, KNOWN_SECONDS = 0.5, 60
-- How old a key's scope may be, and for how long a site's own tokens are not taken for keys again.
local ACCOUNT_SECONDS, NO_ACCOUNT_SECONDS = 1, 30
-- A caller can send its next call before the last one's settlement, on another worker or node, has reached
-- Redis. So a refusal that calls in flight may have caused is tried again after these pauses.
local PAUSES = { 0.005, 0.02, 0.075, 0.2 }
local BUSY_REFUSALS_PER_SECOND, BUSY_SECONDS = 20, 0.1

local bad_keys, good_keys = assert(lrucache.new(10000)), assert(lrucache.new(10000))
local refused, busy_counts = assert(lrucache.new(10000)), assert(lrucache.new(10000))
local without_account, malformed_answers = assert(lrucache.new(10000)), assert(lrucache.new(1000))

local UNAVAILABLE = {
  status = 503, code = "unavailable", wait = 1, message = "Quotas cannot be checked at the moment; try again shortly.",
}

local M = { UNAVAILABLE = UNAVAILABLE }

---Who is calling. `name` differs between routes that do and do not take unknown keys.
---@alias Caller { secret: string, unknown_keys_plan: string?, name: string }

---Whose a good key is, as of the time `heard`.
---@alias Account { key: string, plan: string?, group: string?, scope: string?, heard: number }

---@param caller Caller
---@param question table
---@return string
local function encode(caller, question)
  question.secret, question.unknown_keys_plan = caller.secret, caller.unknown_keys_plan
  return cjson.encode(question)
end

---@param caller Caller
---@param answer table
local function note_good_key(caller, answer)
  local account = { key = answer.key, plan = answer.plan, group = answer.group, scope = answer.scope }
  account.heard = ngx.now()
  good_keys:set(caller.name, account, KNOWN_SECONDS)
end

---@param caller Caller
---@param question string
---@param call Call? if the question is a reservation
---@return table? answer
local function ask_redis(caller, question, call)
  local reply = script.run_at(call and call.began or script.millis(state.now()), "reserve", question)
  if not reply then
    return nil
  end
  local terms_at = reply:find("\n", 1, true)
  local answer = cjson.decode(terms_at and reply:sub(1, terms_at) or reply)
  if call and terms_at then
    allowances.keep(caller, call, reply, answer.by_model)
  end
  if answer.refused and answer.refused:find("_key$") then
    bad_keys:set(caller.name, refusal_for(answer), REFUSAL_SECONDS)
    good_keys:delete(caller.name)
  else
    note_good_key(caller, answer)
  end
  return answer
end

---Asks whose key it is, of Redis or else of its allowance.
---@param caller Caller
---@return table? answer
local function probe(caller)
  local owner = script.stalled() and allowances.owner(caller)
  local answer = not owner and ask_redis(caller, encode(caller, { kind = "probe" }))
  if answer then
    return answer
  end
  owner = owner or allowances.owner(caller)
  if owner then
    note_good_key(caller, owner)
  end
  return owner and {} or nil
end

---@param caller Caller
---@return Refusal? refusal for a key that was just found to be bad
function M.recall(caller)
  return (bad_keys:get(caller.name))
end

---Checks the key alone, unless it was good a moment ago.
---@param caller Caller
---@return Refusal?
function M.check_key(caller)
  if good_keys:get(caller.name) then
    return nil
  end
  local answer = probe(caller)
  if not answer then
    return UNAVAILABLE
  end
  return answer.refused and refusal_for(answer)
end

---Says whose key it is, for a guard that refuses nobody for it.
---@param caller Caller
---@return Account?
function M.account(caller)
  local account = good_keys:get(caller.name)
  if account and ngx.now() - account.heard < ACCOUNT_SECONDS or not account and without_account:get(caller.name) then
    return account
  elseif account then
    account.heard = ngx.now() -- other requests need not ask too
  end
  local answer = probe(caller)
  if answer and answer.refused then
    without_account:set(caller.name, true, NO_ACCOUNT_SECONDS)
  end
  return (good_keys:get(caller.name))
end

---Counts a malformed call against its key, and returns what to answer.
---@param caller Caller
---@param call Call
---@param malformed Refusal
---@return Refusal
function M.refuse_malformed(caller, call, malformed)
  local answer = malformed_answers:get(caller.name)
  if not answer then
    answer = ask_redis(caller, encode(caller, { kind = "probe", malformed = true })) or {}
    if not answer.counted then
      malformed_answers:set(caller.name, answer, BUSY_SECONDS)
    end
  end
  local refusal = answer.refused and refusal_for(answer) or malformed
  if answer.refused == "curbed" then
    refusal.message = refusal.message .. " " .. malformed.message
  end
  call.account, refusal.key = good_keys:get(caller.name), answer.key
  tallies.count(call, "malformed")
  return refusal
end

---@param caller Caller
---@return boolean
local function is_flooding(caller)
  local count = busy_counts:get(caller.name)
  return count ~= nil and count[1] >= BUSY_REFUSALS_PER_SECOND
end

---@param caller Caller
---@param answer table
---@return number seconds for which to repeat the refusal; 0 for none
local function seconds_to_remember(caller, answer)
  local seconds = answer.never and REFUSAL_SECONDS or math.min((answer.wait or math.huge) / 1000, REFUSAL_SECONDS)
  if not answer.busy then
    return seconds
  end
  -- Room may come back at any moment, so only a flood is answered from memory.
  local count = busy_counts:get(caller.name)
  if not count then
    count = { 0 }
    busy_counts:set(caller.name, count, 1)
  end
  count[1] = count[1] + 1
  return is_flooding(caller) and math.min(seconds, BUSY_SECONDS) or 0
end

---Names the calls that meet the same limits and prices as this one.
---@param caller Caller
---@param call Call
---@return string
local function kind_of(caller, call)
  local ask = call.ask
  return caller.name .. call.route .. " " .. (ask.flat or ask.surcharge or ask.kind) .. " " .. (ask.model or "")
    .. " " .. call.endpoint.type
end

---@param caller Caller
---@param call Call
---@param answer table
---@param refusal Refusal
local function remember(caller, call, answer, refusal)
  local seconds, ask = seconds_to_remember(caller, answer), call.ask
  if seconds == 0 then
    return
  end
  local entry = { refusal = refusal, ends = state.now() + seconds }
  if answer.refused == "tokens" or answer.refused == "money" then
    entry.input, entry.output, entry.capped = ask.text + ask.other_input, ask.output, ask.capped
  end
  local whole_key = (answer.refused == "requests" or answer.refused == "concurrency") and not answer.model
  refused:set(whole_key and caller.name or kind_of(caller, call), entry, seconds)
end

---Returns a recent refusal that this call would get too, being no smaller.
---@param caller Caller
---@param call Call
---@return Refusal?
local function recall_refusal(caller, call)
  local entry, ask = refused:get(caller.name) or refused:get(kind_of(caller, call)), call.ask
  if not entry or entry.ends <= state.now() then
    return nil
  end
  local smaller = entry.input
    and (ask.text + ask.other_input < entry.input or ask.output < entry.output or (entry.capped and not ask.capped))
  return not smaller and entry.refusal or nil
end

---@param caller Caller
---@param call Call
---@return table? grant
local function draw_on_allowance(caller, call)
  local grant = allowances.admit(caller, call)
  if grant then
    note_good_key(caller, grant)
  end
  return grant
end

---@param caller Caller
---@param call Call
---@return table? answer
local function decide(caller, call)
  local now = state.now()
  local question = request.question(call, state.snapshot.llm, now)
  if not question then
    return nil
  end
  call.question, call.began = encode(caller, question), script.millis(now)
  -- A Redis that is only slow refuses nobody: a call that its allowance does not cover waits for it.
  local answer = script.stalled() and draw_on_allowance(caller, call)
  if not answer and script.available() then
    call.asked = true
    answer = ask_redis(caller, call.question, call)
  end
  return answer or draw_on_allowance(caller, call)
end

---@param caller Caller
---@param call Call
---@return Refusal?
local function reserve(caller, call)
  local earlier = recall_refusal(caller, call)
  if earlier then
    return earlier
  end

  calls.add(call)
  local answer
  for attempt = 1, #PAUSES + 1 do
    answer = decide(caller, call)
    if not (answer and answer.busy and PAUSES[attempt]) or is_flooding(caller) then
      break
    end
    ngx.sleep(PAUSES[attempt])
  end
  if not answer or answer.refused == "stale" then
    -- Otherwise the log phase settles it, in case Redis took the reservation after all.
    if not call.asked then
      calls.forget(call)
    end
    return UNAVAILABLE
  elseif not answer.refused then
    call.grant = answer
    settlement.allow(call, answer.allowance)
    return nil
  end

  calls.forget(call)
  local refusal = refusal_for(answer, call.ask, state.snapshot.llm.currency)
  if refusal.status ~= 401 then
    remember(caller, call, answer, refusal)
  end
  return refusal
end

---@param caller Caller
---@param call Call
---@return Refusal?
function M.reserve(caller, call)
  local refusal = reserve(caller, call)
  call.account = good_keys:get(caller.name)
  if not refusal or refusal.code == "curbed" then
    tallies.count(call, refusal and "curbed" or "admitted")
  end
  return refusal
end

return M
