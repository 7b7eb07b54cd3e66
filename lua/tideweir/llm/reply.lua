-- Meters a reply as it passes, in bounded memory. However the reply is cut into chunks, the charge and the
-- bytes passed on are the same.

local lines = require("tideweir.llm.lines")
local meters = require("tideweir.llm.meter")

---events: server-sent events. lines: one document a line. array: documents streamed in one array.
---@alias ReplyFormat "events"|"lines"|"array"|"json"

---@class Reply: Meter
---@field lines Lines?

local M = {}

---In any other type of reply the model's text is not escaped, and could pose as usage.
---@param content_type string?
---@param asked_for_stream boolean|"array"|nil
---@return ReplyFormat?
function M.format(content_type, asked_for_stream)
  content_type = (content_type or ""):lower()
  if content_type:find("event-stream", 1, true) then
    return "events"
  elseif content_type:find("ndjson", 1, true) or content_type:find("jsonl", 1, true) then
    return "lines"
  elseif content_type:find("json", 1, true) then
    return asked_for_stream == "array" and "array" or "json"
  end
  return nil
end

---@param api Api
---@param format ReplyFormat
---@param hides_usage boolean?
---@return Reply
function M.new(api, format, hides_usage)
  local reply = meters.new(api, format) --[[@as Reply]]
  if format == "events" or format == "lines" then
    reply.lines = lines.new(hides_usage == true and format == "events")
  end
  return reply
end

---@param reply Reply
---@param chunk string
---@param last boolean
---@return string passed what to send on
---@return boolean outrun the stream has used up the key's quota, and must end after `passed`
function M.feed(reply, chunk, last)
  local passed, outrun
  if reply.lines then
    passed, outrun = lines.feed(reply.lines, reply, chunk, last)
  else
    local _, cut = meters.scan(reply, chunk)
    passed, outrun = cut and chunk:sub(1, cut) or chunk, cut ~= nil
  end
  if last and not outrun then
    reply.finished = true
  end
  return passed, outrun
end

---Frames an error as the last thing in a stream.
---@param reply Reply
---@param json string
---@return string
function M.closing(reply, json)
  if reply.format ~= "events" then
    return reply.format == "array" and "," .. json .. "]" or json .. "\n"
  end
  -- Gemini's SDK runs two events together if their line ends differ.
  local newline, name = reply.lines.crlf and "\r\n" or "\n", reply.api.error_event
  return (name and "event: " .. name .. newline or "") .. "data: " .. json .. newline .. newline
end

return M
