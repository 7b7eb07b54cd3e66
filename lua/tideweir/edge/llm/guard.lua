-- The llm guard's access phase: checks the key, sizes the call, reserves for it, and prepares the request
-- for the upstream. Unlike the flood guard, it refuses when it fails.

local admission = require("tideweir.edge.llm.admission")
local agent = require("tideweir.edge.agent.guard")
local body = require("tideweir.edge.llm.body")
local calls = require("tideweir.edge.llm.calls")
local cjson = require("cjson").new()
local clients = require("tideweir.client")
local credentials = require("tideweir.edge.llm.credentials")
local endpoints = require("tideweir.llm.endpoints")
local events = require("tideweir.edge.events")
local faults = require("tideweir.edge.faults")
local flood = require("tideweir.edge.flood")
local include_usage = require("tideweir.llm.include_usage")
local libraries = require("tideweir.edge.libraries")
local log_variables = require("tideweir.edge.log_variables")
local refusals = require("tideweir.edge.refusal")
local reject = require("tideweir.llm.reject")
local request = require("tideweir.llm.request")
local state = require("tideweir.edge.state")

-- A larger body, or one of unknown size, is read only for a key that is known to be good.
local TRUSTING_BYTES = 2 ^ 20
local SEEDS_AT_ONCE = 256
local LONGEST_RETRY_SECONDS = 60
-- A call that arrives as Nginx starts waits for the first snapshot.
local STARTUP_SECONDS = 1

local NO_KEY = { status = 401, code = "no_key", message = "No API key was sent." }
---@type Ask
local UNREAD = { kind = "other", text = 0, other_input = 0, output = 0, capped = true, uses_model = false }

local started = ngx.now()
local random_bytes, random_used = "", 0

local M = {}

---A caller who knew which bytes of a prompt are read could make just those cheap.
---@return integer
local function unguessable_seed()
  if random_used == #random_bytes then
    random_bytes, random_used = libraries.random.bytes(3 * SEEDS_AT_ONCE), 0
  end
  random_used = random_used + 3
  local a, b, c = random_bytes:byte(random_used - 2, random_used)
  return (a * 256 + b) * 256 + c
end

---Does all that needs the body, so that a call which then waits does not hold it.
---@param call Call
---@param settings table
---@param headers table
---@param paced Route? the route, if the agent guard is to see the call
---@return Gist?
local function read_request(call, settings, headers, paced)
  local endpoint = call.endpoint
  if endpoints.is_ambiguous(ngx.var.uri, ngx.var.request_uri) then
    reject(400, "invalid_path", "The path must not hold '..', ';', '\\', or an escaped '%', '?', '#' or control byte.")
  end
  body.check_size(tonumber(headers["content-length"]) or 0, settings.max_body)
  local text
  if request.needs_body(endpoint, headers["content-type"]) then
    text = body.read(headers, settings.max_body)
  end
  local ask = request.read(endpoint, text, settings, state.snapshot.llm, unguessable_seed())
  call.ask = ask
  if ask.lacks_usage and text and settings.include_usage then
    body.replace(include_usage(text, ask.has_stream_options))
    call.hides_usage = true
  end
  return paced and agent.gist(text, paced)
end

---@param route Route
---@param endpoint Endpoint
---@param headers table
---@param credential Credential?
---@param flood_wait number?
---@return Refusal?
local function admit(route, endpoint, headers, credential, flood_wait)
  if not credential then
    return NO_KEY
  end
  local settings, secret = route.llm or state.snapshot.llm.defaults, credential.hash
  local plan = settings.unknown_keys_plan
  local caller = { secret = secret, unknown_keys_plan = plan, name = secret .. (plan or "") }
  local refusal, paced = admission.recall(caller), agent.applies(route) and route or nil
  local length = tonumber(headers["content-length"])
  if not refusal and (paced or endpoint.kind ~= "free" and (not length or length > TRUSTING_BYTES)) then
    refusal = admission.check_key(caller)
  end
  if refusal then
    return refusal
  end

  ---@type Call
  local call = { id = "", route = route.name, endpoint = endpoint, ask = UNREAD, heard_at = 0, renewed_at = 0 }
  local ok, result = pcall(read_request, call, settings, headers, paced)
  if not ok then
    if type(result) ~= "table" then
      error(result, 0)
    end
    return admission.refuse_malformed(caller, call, result --[[@as Refusal]])
  end
  -- Nothing is reserved until the wait is over.
  refusal = result and agent.pace(route, headers, result, admission.account(caller), flood_wait)
    or admission.reserve(caller, call)
  if refusal then
    return refusal
  end
  call.forwards_key = settings.forward_key or call.grant.stranger
  credentials.pass_on(headers, call.forwards_key and credential or nil)
  if headers.upgrade and not endpoint.upgrades then
    ngx.req.clear_header("Upgrade") -- whatever followed on that connection would pass unseen
  end
  call.accept_encoding = headers["accept-encoding"]
  if call.accept_encoding then
    ngx.req.clear_header("Accept-Encoding") -- a compressed reply could not be metered
  end
  return nil
end

---@param refusal Refusal
---@param dialect Dialect
local function refuse(refusal, dialect)
  local header, reference = ngx.header, refusals.reference()
  if refusal.final or (refusal.wait or 0) > LONGEST_RETRY_SECONDS then
    header["x-should-retry"] = "false"
  elseif refusal.wait then
    header["retry-after-ms"] = ("%.0f"):format(math.ceil(refusal.wait * 1000))
  end
  if refusal.status == 401 then
    header["WWW-Authenticate"] = "Bearer"
  end
  if refusal.grant then
    dialect.rate_headers(header, refusal.grant, state.now())
  end
  local document = dialect.error(refusal, refusal.message .. " Reference: " .. reference)
  refusals.send(refusal, reference, "application/json", cjson.encode(document) .. "\n")
end

---@param seen { dialect: Dialect?, unguarded: Route? } filled in as soon as it is known, for a refusal after a fault
---@param route Route?
---@param metered boolean
---@param outcome Outcome?
---@param wait number?
---@return Refusal?
local function check(seen, route, metered, outcome, wait)
  while metered and not state.snapshot and ngx.now() - started < STARTUP_SECONDS do
    ngx.sleep(0.02)
  end
  route = route or flood.route()
  if not (metered or (route and route.llm)) then
    return nil
  end
  local method, headers = ngx.req.get_method(), ngx.req.get_headers(0)
  setmetatable(headers, nil) -- its look-up would retry every absent name in other spellings
  local has_body = body.exists(method, headers)
  local endpoint = endpoints.classify(method, ngx.var.uri, has_body, headers)
  seen.dialect = endpoint.dialect
  -- Beneath llm.conf, only a route that the policy names can go without a key, and never on a known LLM path.
  local guarded = (not route or route.llm or route.built_in or endpoint.known) and not calls.current()
  local credential = guarded and credentials.take(headers) or nil
  if outcome then
    return flood.refusal(outcome, wait or 1)
  elseif not route then
    return admission.UNAVAILABLE
  end
  local preflight = method == "OPTIONS" and headers["access-control-request-method"] and not has_body
  if not guarded or preflight then
    seen.unguarded = route
    return nil
  end
  local refusal = admit(route, endpoint, headers, credential, wait)
  if refusal then
    events.record_llm_refusal(clients.hex(refusals.client()), route.name, refusal)
  end
  return refusal
end

---@param route Route? nil if it is not known yet
---@param metered boolean the location includes llm.conf
---@param outcome Outcome? the flood guard's refusal, to be sent in the caller's dialect
---@param wait number? of that refusal, or else until the request's token in the flood bucket is due
---@return boolean refused
function M.guard(route, metered, outcome, wait)
  local seen = {}
  local ok, refusal = pcall(check, seen, route, metered, outcome, wait)
  if not ok then
    faults.report("the llm guard failed, and answers 503", refusal)
    refusal = (metered or seen.dialect) and admission.UNAVAILABLE or nil
  end
  if refusal then
    if not outcome then
      log_variables.set("refuse", refusal.code)
    end
    refuse(refusal, seen.dialect or endpoints.DEFAULT_DIALECT)
  elseif seen.unguarded and seen.unguarded.agent then
    return agent.guard(seen.unguarded, wait)
  end
  return refusal ~= nil
end

return M
