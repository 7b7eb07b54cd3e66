-- Meters a reply as it passes, in bounded memory. However the reply is cut into chunks, the charge and the
-- bytes passed on are the same.

local output = require("tideweir.llm.output")
local scanner = require("tideweir.llm.scanner")

local byte, find, sub = string.byte, string.find, string.sub

-- A longer line is scanned in pieces instead of being held, and is never hidden.
local MAX_LINE = 4096
local QUOTE, COLON, SPACE, LETTER_N, LETTER_F, RETURN = byte('": nf\r', 1, 6)

---The latest counts that the upstream gave. Input includes cached and cache_write.
---@alias Reported { input: number?, output: number?, cached: number?, cache_write: number?, uncached: number? }

---events: server-sent events. lines: one document a line. array: documents streamed in one array.
---@alias ReplyFormat "events"|"lines"|"array"|"json"

---@class Reply
---@field api Api
---@field format ReplyFormat
---@field hides_usage boolean?
---@field reported Reported
---@field id string? the JSON of the reply's own id
---@field output Output
---@field covered number how much of the estimated output the latest report covers
---@field seen number the rough output when the last event ended
---@field limit number output beyond which a stream is ended
---@field documents integer
---@field finished boolean
---@field held string the start of a line whose end has not arrived
---@field scanner Scanner? of a plain reply, or of the long line that is passing
---@field mid_event boolean lines of the current event have been passed on
---@field skip_blank boolean

local M = {}

local key_sets, needle_lists = {}, {}

---@param keys string[]
---@return table<string, boolean> set
---@return string[] needles each key with its closing quote
local function prepared(keys)
  if not key_sets[keys] then
    key_sets[keys], needle_lists[keys] = {}, {}
    for i, key in ipairs(keys) do
      key_sets[keys][key], needle_lists[keys][i] = true, key .. '"'
    end
  end
  return key_sets[keys], needle_lists[keys]
end

---@param content_type string?
---@param asked_for_stream boolean|"array"|nil
---@return ReplyFormat
function M.format(content_type, asked_for_stream)
  content_type = (content_type or ""):lower()
  if find(content_type, "event-stream", 1, true) then
    return "events"
  elseif find(content_type, "ndjson", 1, true) or find(content_type, "jsonl", 1, true) then
    return "lines"
  end
  return asked_for_stream == "array" and "array" or "json"
end

---@param api Api
---@param format ReplyFormat
---@param hides_usage boolean?
---@return Reply
function M.new(api, format, hides_usage)
  return {
    api = api, format = format, hides_usage = hides_usage and format == "events", reported = {},
    output = output.new(), covered = 0, seen = 0, limit = math.huge, documents = 0, finished = false,
    held = "", mid_event = false, skip_blank = false,
  }
end

---@param reply Reply
---@return Scanner
local function new_scanner(reply)
  local keys = reply.format == "json" and reply.api.plain_text_keys or reply.api.text_keys
  return scanner.new(reply.api.paths, prepared(keys), output.add, reply.output)
end

---@param reply Reply
---@param reader Scanner
---@return table<string, string> found
local function end_document(reply, reader)
  local found = reader.found
  reader.found, reply.documents, reply.id = {}, reply.documents + 1, reply.id or found.id
  if reply.api.usage(found, reply.reported) then
    reply.covered = output.count(reply.output)
  end
  return found
end

---Only an event with text ends a stream: one that just reports the usage comes when all is spent already.
---@param reply Reply
---@return boolean
local function outruns(reply)
  local seen, before = output.roughly(reply.output), reply.seen
  reply.seen = seen
  return seen ~= before and (reply.reported.output or 0) + seen - reply.covered > reply.limit
end

---Scans a piece to its end.
---@param reply Reply
---@param reader Scanner
---@param piece string
---@return table<string, string>? found in the last document that ended
---@return integer? cut the end of a document of an array after which the stream must end
local function scan(reply, reader, piece)
  local found
  local ended = scanner.feed(reader, piece, 1)
  while ended do
    found = end_document(reply, reader)
    if reply.format == "array" and outruns(reply) then
      return found, ended
    end
    ended = scanner.feed(reader, piece, ended + 1)
  end
  return found
end

---Returns where the value starts of a key that ends just before a position.
---@param line string
---@param at integer
---@return integer?
local function value_at(line, at)
  if byte(line, at) == SPACE then
    at = at + 1
  end
  if byte(line, at) ~= COLON then
    return nil
  end
  return byte(line, at + 1) == SPACE and at + 2 or at + 1
end

---@param line string
---@param word string
---@return boolean
local function may_report(line, word)
  local _, last = find(line, word, 1, true)
  if not last then
    return false
  end
  local value = value_at(line, last + 1)
  local first = value and byte(line, value)
  return (first ~= LETTER_N and first ~= LETTER_F) or find(line, word, last, true) ~= nil
end

---Counts the first text that a line has under a key.
---@param reply Reply
---@param line string
---@param needle string
---@param from integer
---@return boolean counted
local function count_text(reply, line, needle, from)
  local _, last = find(line, needle, from, true)
  if not last then
    return false
  end
  local value = value_at(line, last + 1)
  local quote = value and byte(line, value) == QUOTE and scanner.closing_quote(line, value + 1)
  if quote and quote > value + 1 then
    output.add(reply.output, sub(line, value + 1, quote - 1))
    return true
  end
  return count_text(reply, line, needle, last + 1)
end

---Reads a whole short line. Most hold a little text and no usage, and are not parsed at all.
---@param reply Reply
---@param line string
---@return boolean hidden
local function read_line(reply, line)
  if may_report(line, reply.api.usage_word) then
    local found = scan(reply, new_scanner(reply), line)
    local choices = found and (found.choices or "null")
    return reply.hides_usage and found and choices and find(found.usage or "", "^%s*{") ~= nil
      and (find(choices, "^%s*%[%s*%]%s*$") or find(choices, "^%s*null%s*$")) ~= nil or false
  end
  local _, needles = prepared(reply.api.text_keys)
  if not count_text(reply, line, needles[1], 1) then
    for i = 2, #needles do
      if count_text(reply, line, needles[i], 1) then
        return false
      end
    end
    reply.finished = reply.finished or find(line, "^data: ?%[DONE%]") ~= nil
  end
  return false
end

---Takes the last piece of a line.
---@param reply Reply
---@param piece string
---@return boolean hidden
---@return boolean ends_event
local function end_line(reply, piece)
  local line = reply.held == "" and piece or reply.held .. piece
  local blank = not reply.scanner and (#line == 1 or (#line == 2 and byte(line) == RETURN))
  local hidden = blank and reply.skip_blank
  if reply.scanner or #line > MAX_LINE then
    scan(reply, reply.scanner or new_scanner(reply), line)
  elseif not blank then
    hidden = read_line(reply, line)
  end
  reply.held, reply.scanner = "", nil
  reply.skip_blank = hidden and not blank and not reply.mid_event
  reply.mid_event = not blank and (reply.mid_event or not hidden)
  return hidden, blank or reply.format == "lines"
end

---@param reply Reply
---@param chunk string
---@param last boolean
---@return string passed
---@return boolean outrun
local function feed_lines(reply, chunk, last)
  -- While a usage event may have to be hidden, a line is passed on only once it is whole.
  local passed, withheld = "", reply.hides_usage and reply.held or ""
  local pass_from, at = 1, 1
  while at <= #chunk do
    local newline = find(chunk, "\n", at, true)
    if not newline then
      break
    end
    local hidden, ends_event = end_line(reply, sub(chunk, at, newline))
    if hidden then
      passed, pass_from = passed .. sub(chunk, pass_from, at - 1), newline + 1
    elseif withheld ~= "" then
      passed = withheld
    end
    withheld, at = "", newline + 1
    if ends_event and not reply.finished and outruns(reply) then
      return passed .. sub(chunk, pass_from, newline), true
    end
  end

  local pass_to = #chunk
  if at <= #chunk or withheld ~= "" or last then
    local start = reply.held .. sub(chunk, at)
    if reply.scanner or #start > MAX_LINE or last then
      reply.held, reply.scanner, passed = "", reply.scanner or new_scanner(reply), passed .. withheld
      scan(reply, reply.scanner, start)
    else
      reply.held, pass_to = start, reply.hides_usage and at - 1 or pass_to
    end
  end
  if passed == "" and pass_from == 1 and pass_to == #chunk then
    return chunk, false
  end
  return passed .. sub(chunk, pass_from, pass_to), false
end

---@param reply Reply
---@param chunk string
---@param last boolean
---@return string passed what to send on
---@return boolean outrun the stream has used up the key's quota, and must end after `passed`
function M.feed(reply, chunk, last)
  local passed, outrun
  if reply.format == "events" or reply.format == "lines" then
    passed, outrun = feed_lines(reply, chunk, last)
  else
    reply.scanner = reply.scanner or new_scanner(reply)
    local _, cut = scan(reply, reply.scanner, chunk)
    passed, outrun = cut and sub(chunk, 1, cut) or chunk, cut ~= nil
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
  if reply.format == "events" then
    return (reply.api.error_event and "event: " .. reply.api.error_event .. "\n" or "") .. "data: " .. json .. "\n\n"
  end
  return reply.format == "array" and "," .. json .. "]" or json .. "\n"
end

return M
