-- The llm guard's filter and log phases: meters the reply as it passes, and settles the call at the end.

local calls = require("tideweir.edge.llm.calls")
local cjson = require("cjson").new()
local faults = require("tideweir.edge.faults")
local replies = require("tideweir.llm.reply")
local settlement = require("tideweir.llm.settlement")
local state = require("tideweir.edge.state")

local arg = ngx.arg

local OUTRUN = {
  status = 429, code = "tokens", message = "The reply was ended because it used up the key's quota.",
}
local KEY_REFUSED = "The provider refused the gateway's own credentials for this call."

local M = {}

---@return integer? status of the last upstream that was tried
local function upstream_status()
  return tonumber((ngx.var.upstream_status or ""):sub(-3)) --[[@as integer?]]
end

---@param header table
---@param name string
---@return string?
local function single(header, name)
  local value = header[name]
  return type(value) == "table" and value[1] or value
end

function M.begin()
  local call = calls.open > 0 and not ngx.is_subrequest and calls.current()
  local grant = call and call.grant
  if not (call and grant) then
    return
  end
  local header, status, dialect = ngx.header, ngx.status, call.endpoint.dialect
  dialect.rate_headers(header, grant, state.now())
  header["X-Tideweir-Estimate"] = ("input=%d, reserved=%d"):format(grant.input, grant.reserved)
  call.status, call.heard = status, true
  if call.accept_encoding then
    ngx.req.set_header("Accept-Encoding", call.accept_encoding) -- for Nginx's own gzip, which comes after us
  end
  call.request_id = single(header, "x-request-id") or single(header, "request-id") or single(header, "apim-request-id")
  call.actual_tokens = single(header, "x-actual-tokens")

  local format = replies.format(single(header, "content-type"), call.ask.stream)
  local encoding = single(header, "content-encoding") or "identity"
  if status < 300 and call.ask.api and format and encoding == "identity" then
    call.reply = replies.new(call.ask.api, format, call.hides_usage)
    settlement.allow(call, call.allowance)
    if format ~= "json" then
      header["Content-Length"] = nil
    end
    ngx.ctx.tideweir_call = call
  elseif (status == 401 or status == 403) and not call.forwards_key and upstream_status() == status then
    -- Providers quote the key that they refused, which is not the caller's to see.
    call.replacement = cjson.encode(dialect.error({ status = status, code = "upstream", message = "" }, KEY_REFUSED))
    header["Content-Type"], header["Content-Length"], header["Content-Encoding"] = "application/json", nil, nil
    ngx.ctx.tideweir_call = call
  end
end

---@return ngx.ERROR? error to close the upstream's connection, and the client's with it
local function read()
  local call = ngx.ctx.tideweir_call ---@type Call?
  if not call then
    return nil
  end
  local reply, chunk, last = call.reply, arg[1], arg[2]
  if not reply then
    arg[1], arg[2] = call.replacement, true
    return nil
  elseif call.cut then
    -- Marking the end is not enough: Nginx would drop the rest unseen, while the model went on at our expense.
    arg[1], arg[2] = "", true
    return not last and ngx.ERROR or nil
  end
  call.heard = true
  local passed, outrun = replies.feed(reply, chunk, last)
  if outrun then
    local api, why = reply.api, call.outrun or OUTRUN
    local document = (api.stream_error or api.dialect.error)(why, why.message)
    arg[1], call.cut = passed .. replies.closing(reply, cjson.encode(document)), true
  elseif passed ~= chunk then
    arg[1] = passed
  end
  return nil
end

---The body filter, whose handler must return what this returns.
---@return ngx.ERROR?
function M.filter()
  local ok, result = pcall(read)
  if not ok then
    ngx.ctx.tideweir_call = nil -- the rest passes unread
    faults.report("reading a reply failed, so its call is charged by estimate", result)
    return nil
  end
  return result
end

function M.settle()
  local call = calls.current()
  if not call then
    return
  end
  local var, status = ngx.var, ngx.status
  local from_upstream = upstream_status()
  local timed_out = from_upstream == 504 and not (var.upstream_header_time or ""):find("%d$")
  if from_upstream and from_upstream < 300 and not call.status and status < 300 then
    faults.report("a route has the llm guard in a location without llm.conf, so calls are charged their reservation")
  end
  calls.settle(call, {
    status = status < 400 and from_upstream or status,
    sent = (var.upstream_bytes_sent or ""):find("[1-9]") ~= nil,
    abandoned = status == 499 or timed_out,
  })
end

return M
