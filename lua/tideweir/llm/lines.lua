-- Cuts a stream into lines and events for its meter, in bounded memory, and decides which bytes are passed on.

local meters = require("tideweir.llm.meter")

local byte, find, sub = string.byte, string.find, string.sub

-- A longer line is scanned in pieces instead of being held, and is never hidden.
local MAX_LINE = 4096
local NEWLINE, RETURN, LETTER_E = byte("\n\re", 1, 3)

---@class Lines
---@field hides_usage boolean
---@field held string the start of a line whose end has not arrived
---@field long boolean the current line is being scanned in pieces
---@field mid_event boolean lines of the current event have been passed on
---@field skip_blank boolean the current event was hidden whole
---@field crlf boolean

local M = {}

---@param hides_usage boolean leave out an event that holds nothing but usage
---@return Lines
function M.new(hides_usage)
  return { hides_usage = hides_usage, held = "", long = false, mid_event = false, skip_blank = false, crlf = false }
end

---Takes the last piece of a line.
---@param lines Lines
---@param meter Meter
---@param piece string
---@return boolean hidden
---@return boolean ends_event
local function end_line(lines, meter, piece)
  local line, hidden = piece, false
  if lines.held ~= "" then
    line, lines.held = lines.held .. piece, ""
  end
  if lines.long or #line > MAX_LINE then
    lines.long = false
    meters.end_scan(meter, line)
  elseif line == "\n" or line == "\r\n" then
    hidden = lines.skip_blank
    lines.skip_blank, lines.mid_event, lines.crlf = false, false, byte(line) == RETURN
    return hidden, true
  elseif byte(line) ~= LETTER_E then -- "event:" only names what follows
    hidden = meters.line(meter, line) and lines.hides_usage
  end
  lines.skip_blank, lines.mid_event = hidden and not lines.mid_event, lines.mid_event or not hidden
  return hidden, meter.format == "lines"
end

---Takes the start of a line that does not end in this chunk.
---@param lines Lines
---@param meter Meter
---@param piece string
---@param last boolean
---@return string passed
local function begin_line(lines, meter, piece, last)
  local start = lines.held .. piece
  if lines.long or #start > MAX_LINE or last then
    lines.held, lines.long = "", true
    meters.scan(meter, start)
    return lines.hides_usage and start or piece
  end
  lines.held = start
  return lines.hides_usage and "" or piece
end

---@param lines Lines
---@param meter Meter
---@param chunk string
---@param last boolean
---@return string passed
---@return boolean outrun
local function feed_any(lines, meter, chunk, last)
  -- While a usage event may have to be hidden, a line is passed on only once it is whole.
  local passed, withheld = "", lines.hides_usage and lines.held or ""
  local pass_from, at = 1, 1
  local newline = find(chunk, "\n", 1, true)
  while newline do
    local hidden, ends_event = end_line(lines, meter, sub(chunk, at, newline))
    if hidden then
      passed, pass_from = passed .. sub(chunk, pass_from, at - 1), newline + 1
    elseif at == 1 then
      passed = withheld
    end
    if ends_event and meters.outruns(meter) then
      return passed .. sub(chunk, pass_from, newline), true
    end
    at = newline + 1
    newline = find(chunk, "\n", at, true)
  end
  if at <= #chunk or last then
    return passed .. sub(chunk, pass_from, at - 1) .. begin_line(lines, meter, sub(chunk, at), last), false
  end
  return passed == "" and pass_from == 1 and chunk or passed .. sub(chunk, pass_from), false
end

---@param lines Lines
---@param meter Meter
---@param chunk string
---@param last boolean
---@return string passed
---@return boolean outrun
function M.feed(lines, meter, chunk, last)
  -- Nearly every chunk is one whole event. Read without a loop or a copy, it compiles as one trace.
  local length = #chunk
  if length > 2 and length <= MAX_LINE and byte(chunk, length) == NEWLINE and lines.held == ""
    and not (lines.long or lines.mid_event) then
    local data = byte(chunk) == LETTER_E and find(chunk, "\n", 1, true) + 1 or 1
    local data_end = meter.format == "events" and length - 1 or length
    if length - data > 2 and find(chunk, "\n", data, true) == data_end and meters.text_only(meter, chunk, data) then
      lines.skip_blank, lines.crlf = false, false
      return chunk, meters.outruns(meter)
    end
  end
  local passed, outrun = feed_any(lines, meter, chunk, last)
  return passed, outrun
end

return M
