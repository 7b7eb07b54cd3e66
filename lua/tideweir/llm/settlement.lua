-- Decides what a call is charged, however it ended.

local fields = require("tideweir.llm.fields")
local meters = require("tideweir.llm.meter")

---@class Ending
---@field status integer
---@field sent boolean some of the request reached an upstream
---@field abandoned boolean the client or Nginx stopped waiting for the reply

---@class Call
---@field question string? as it was put to the call script, or would have been
---@field asked boolean? the question was sent
---@field began string? then, in milliseconds

local M = {}

---Sets how much output the key has room for. A cap is normally honoured, and our count of the text is an
---estimate, so a capped stream is ended only when it is far past its cap.
---@param call Call
---@param allowance number
function M.allow(call, allowance)
  call.allowance = allowance
  if call.reply then
    call.reply.limit = call.ask.capped and math.max(allowance, 2 * call.ask.output + 64) or allowance
  end
end

---@param call Call
---@return number
function M.output_so_far(call)
  if not call.reply then
    return 0
  end
  local reported, estimated = meters.output(call.reply)
  return reported + estimated
end

---@param usage table
---@param call Call
---@param reply Reply
local function from_reply(usage, call, reply)
  local reported = reply.reported
  if reported.input and (reported.input > 0 or reply.finished) then
    usage.input, usage.counted = reported.input, true
    usage.cached = math.min(reported.cached or 0, usage.input)
    usage.cache_write = math.min(reported.cache_write or 0, usage.input - usage.cached)
  else
    usage.input, usage.estimated_input = call.grant.input, call.grant.input
  end
  local counted, estimated = meters.output(reply)
  usage.output, usage.estimated_output = counted + estimated, estimated
end

---@param call Call
---@param ending Ending
---@return table settlement for the call script
function M.of(call, ending)
  local reply, ask, grant = call.reply, call.ask, call.grant
  local request_id = call.request_id or (reply and reply.id and reply.id:match('"([^"\\]*)"'))
  local usage = { id = call.id, status = ending.status, input = 0, output = 0 }
  usage.request_id = request_id and request_id:sub(1, 128)
  if grant then
    usage.key, usage.group, usage.began = grant.key, grant.group, call.began
  end
  usage.unsure = not grant or grant.unsure
  local answered = ending.status < 300 or (call.status or 300) < 300
  if not grant or not (answered or (ending.abandoned and ending.sent)) then
    usage.failed = true
    return usage
  end

  local reported = reply and (reply.reported.input or reply.reported.output)
  local actual = fields.count({ tokens = tonumber(call.actual_tokens or "") }, "tokens")
  if actual and not reported then
    usage.input = math.min(grant.input, actual)
    usage.output = actual - usage.input
  elseif reply and (reported or reply.format ~= "json" or (ask.kind == "metered" and reply.documents > 0)) then
    from_reply(usage, call, reply)
  else
    -- The provider went on generating a plain reply that nobody waited for; hanging up must not make it free.
    usage.input, usage.output = grant.input, (ask.stream and not answered) and 0 or grant.output
    if ask.kind == "metered" then
      usage.output = math.max(usage.output, M.output_so_far(call))
    end
    usage.estimated_input, usage.estimated_output = usage.input, usage.output
  end
  return usage
end

return M
