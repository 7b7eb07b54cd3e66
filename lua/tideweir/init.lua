-- Tideweir's entry points, one for each Nginx phase. The request handlers are written to compile as one
-- LuaJIT trace: their common path has no loop, closure or call that the compiler cannot follow.

local agent = require("tideweir.edge.agent.guard")
local calls = require("tideweir.edge.llm.calls")
local events = require("tideweir.edge.events")
local faults = require("tideweir.edge.faults")
local flood = require("tideweir.edge.flood")
local llm = require("tideweir.edge.llm.guard")
local offer_cookie = require("tideweir.edge.cookie_offer")
local replies = require("tideweir.edge.llm.replies")
local ticker = require("tideweir.edge.ticker")
local tickets = require("tideweir.edge.agent.tickets")

local exit, pcall = ngx.exit, pcall
local DECLINED, SENT = ngx.DECLINED, ngx.HTTP_OK

local M = {}

---Loading this module in the master process is the point: the workers may not read settings.lua.
function M.init()
  for name in ("counters verdicts rungs captchas state spool allowances trails queues"):gmatch("%a+") do
    assert(ngx.shared["tideweir_" .. name], "tideweir: include http.conf or shared.conf in the http block")
  end
  ticker.prepare()
  -- A handler that refuses has more constants and tail calls than LuaJIT lets one trace hold by default.
  require("jit.opt").start("maxirconst=2000", "maxsnap=1500", "loopunroll=60")
end

function M.init_worker()
  ticker.start()
end

---@param metered boolean the location includes llm.conf
---@return boolean refused
local function guard(metered)
  local ok, route, refusal, wait, limited_by, client = pcall(flood.check, metered)
  if not ok then
    faults.report("the flood guard failed, and lets requests pass", route)
    return llm.guard(nil, metered)
  elseif metered or (route and route.llm) then
    return llm.guard(route, metered, refusal, wait)
  elseif refusal and wait and limited_by and client then
    flood.refuse(refusal, wait, limited_by, client)
    return true
  elseif route and route.agent then
    return agent.guard(route, wait)
  end
  return false
end

-- A pass must end in DECLINED: under `satisfy any`, a plain return would count as granting access.

function M.access()
  exit(guard(false) and SENT or DECLINED)
end

function M.llm_access()
  exit(guard(true) and SENT or DECLINED)
end

function M.offer_cookie()
  local ok, err = pcall(offer_cookie)
  if not ok then
    faults.report("offering a device cookie failed", err)
  end
end

function M.header_filter()
  local ok, err = pcall(replies.begin)
  if not ok then
    faults.report("reading a reply's header failed", err)
  end
end

---The handler must return what this returns: that is how a stream is cut off from its upstream.
M.body_filter = replies.filter

---@return number? waited seconds that the request spent in the agent queue
local function close_ticket()
  local ok, result = pcall(tickets.finish)
  if not ok then
    faults.report("closing an agent's ticket failed", result)
  end
  return ok and result or nil
end

---With an agent's ticket the log handler is too long for one trace, and a trace that began in a function
---called straight from pcall could not return from it.
---@param waited number?
local function record_event(waited)
  events.record(waited)
end

function M.log()
  -- A subrequest shares its parent's variables, and is logged too under log_subrequest.
  if ngx.is_subrequest then
    return
  end
  local ok, err = pcall(record_event, tickets.open > 0 and close_ticket() or nil)
  if not ok then
    faults.report("recording an event failed", err)
  end
  if calls.open > 0 then
    ok, err = pcall(replies.settle)
    if not ok then
      faults.report("settling a call failed", err)
    end
  end
end

return M
