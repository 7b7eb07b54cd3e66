-- Counts what a reply reports and the text that it carries, from its lines or from pieces of its JSON.

local closing_quote = require("tideweir.json_text").closing_quote
local decode = require("tideweir.llm.json").decode
local output = require("tideweir.llm.output")
local scanner = require("tideweir.llm.scanner")

local byte, find, sub = string.byte, string.find, string.sub

local QUOTE, COLON, SPACE, LETTER_N, LETTER_F = byte('": nf', 1, 5)
local DONE_BYTES = #"data: [DONE]\r\n"
local NOTHING = {}

---The latest counts that the upstream gave. Input includes cached and cache_write.
---@alias Reported { input: number?, output: number?, cached: number?, cache_write: number?, uncached: number? }

---@class Meter
---@field api Api
---@field format ReplyFormat
---@field keys TextKeys
---@field reported Reported
---@field id string? the JSON of the reply's own id
---@field output Output
---@field covered integer bytes of text that had passed when the reported output last rose
---@field reported_at integer? the same when it was last given, risen or not
---@field checked_at integer the same when the last event ended
---@field limit number output beyond which a stream is ended
---@field text_offset integer where in its line the last text had its key
---@field after_usage string? what followed the usage in the last line that had both usage and text
---@field documents integer
---@field finished boolean
---@field scanner Scanner? of the JSON that is passing in pieces

---@alias TextKeys { set: table<string, boolean>, needles: string[] }

local M = {}

local prepared = {} ---@type table<string[], TextKeys>

---@param api Api
---@param format ReplyFormat
---@return Meter
function M.new(api, format)
  local names = format == "json" and api.plain_text_keys or api.text_keys
  if not prepared[names] then
    prepared[names] = { set = {}, needles = {} }
    for i, name in ipairs(names) do
      prepared[names].set[name], prepared[names].needles[i] = true, name .. '"'
    end
  end
  return {
    api = api, format = format, keys = prepared[names], reported = {}, output = output.new(format == "json"),
    covered = 0, checked_at = 0, limit = math.huge, text_offset = 0, documents = 0, finished = false,
  }
end

---Some servers repeat a count, or give zero, until their last event. So a report covers the text before it
---only if its count rose, or if the reply ended with it.
---@param meter Meter
---@return number reported
---@return number estimated for the text that no report covers
function M.output(meter)
  local reported, bytes = meter.reported.output or 0, meter.output.bytes
  if bytes == meter.covered or (meter.finished and bytes == meter.reported_at) then
    return reported, 0
  end
  return reported, math.ceil(output.count(meter.output) * (bytes - meter.covered) / bytes)
end

---Only an event with text ends a stream: one that just reports the usage comes when all is spent already.
---@param meter Meter
---@return boolean
function M.outruns(meter)
  local bytes = meter.output.bytes
  if bytes == meter.checked_at then
    return false
  end
  meter.checked_at = bytes
  if (meter.reported.output or 0) + output.roughly(meter.output) * (bytes - meter.covered) / bytes <= meter.limit then
    return false
  end
  local reported, estimated = M.output(meter)
  return reported + estimated > meter.limit
end

---@param meter Meter
---@param found table<string, string>
---@param usage any what was found under that name, decoded
local function end_document(meter, found, usage)
  local before = meter.reported.output or 0
  meter.documents, meter.id = meter.documents + 1, meter.id or found.id
  if meter.api.usage(meter.reported, usage, found) then
    meter.reported_at = meter.output.bytes
    meter.covered = meter.reported.output > before and meter.reported_at or meter.covered
  end
end

---Reads the next piece of some JSON.
---@param meter Meter
---@param piece string
---@return table<string, string>? found in the last document that ended
---@return integer? cut the end of a document of an array after which the stream must end
function M.scan(meter, piece)
  local reader = meter.scanner or scanner.new(meter.api.paths, meter.keys.set, output.add, meter.output)
  meter.scanner = reader
  local found
  local ended = scanner.feed(reader, piece, 1)
  while ended do
    found, reader.found = reader.found, {}
    end_document(meter, found, found.usage and decode(found.usage))
    if meter.format == "array" and M.outruns(meter) then
      return found, ended
    end
    ended = scanner.feed(reader, piece, ended + 1)
  end
  return found
end

---Reads the last piece of a line.
---@param meter Meter
---@param piece string
---@return table<string, string>? found
---@return table<string, integer> spans where each starts
function M.end_scan(meter, piece)
  local found, spans = M.scan(meter, piece), meter.scanner.spans
  meter.scanner = nil
  return found, spans
end

---Returns where the value starts of a key that ends just before a position, or 0 if it was no key.
---@param line string
---@param at integer
---@return integer
local function value_at(line, at)
  if byte(line, at) == SPACE then
    at = at + 1
  end
  if byte(line, at) ~= COLON then
    return 0
  end
  return byte(line, at + 1) == SPACE and at + 2 or at + 1
end

---@param line string
---@param word string
---@param from integer
---@return boolean
local function may_report(line, word, from)
  local _, last = find(line, word, from, true)
  if not last then
    return false
  end
  local first = byte(line, value_at(line, last + 1))
  return (first ~= LETTER_N and first ~= LETTER_F) or find(line, word, last, true) ~= nil
end

---Counts the first text that a line has under a key.
---@param meter Meter
---@param line string
---@param needle string
---@param from integer
---@return integer? position of the key whose text was counted
local function count_text(meter, line, needle, from)
  local first, last = find(line, needle, from, true)
  if not last then
    return nil
  end
  local value = value_at(line, last + 1)
  local quote = byte(line, value) == QUOTE and closing_quote(line, value + 1)
  if quote and quote > value + 1 then
    output.add(meter.output, sub(line, value + 1, quote - 1))
    return first
  end
  return count_text(meter, line, needle, last + 1)
end

---The events of a stream are alike, so the search for the usual key starts where the last one had it.
---@param meter Meter
---@param line string
---@param from integer
---@return boolean counted
local function count_usual_text(meter, line, from)
  local needle, likely = meter.keys.needles[1], math.min(from + meter.text_offset, #line)
  local position = count_text(meter, line, needle, likely) or count_text(meter, line, needle, from)
  if position then
    meter.text_offset = position - from
  end
  return position ~= nil
end

---@param found table<string, string>
---@return boolean
local function is_only_usage(found)
  local choices = found.choices or "null"
  return find(found.usage, "^%s*{") ~= nil
    and (find(choices, "^%s*%[%s*%]%s*$") or find(choices, "^%s*null%s*$")) ~= nil
end

---Reads a short line if, like most, it holds a little text under the usual key and no usage.
---@param meter Meter
---@param text string
---@param from integer where its last line starts
---@return boolean read
function M.text_only(meter, text, from)
  return not may_report(text, meter.api.usage_word, from) and (count_usual_text(meter, text, from))
end

---Some upstreams report usage with every piece of text. If the same bytes follow it as last time, then it stands at the
---same depth, and the rest of the line need not be parsed.
---@param meter Meter
---@param line string
---@return boolean read
local function read_like_last(meter, line)
  local word, after = meter.api.usage_word, meter.after_usage
  local _, last = find(line, word, 1, true)
  if not (after and last) or sub(line, -#after) ~= after or byte(line, last - #word) ~= QUOTE then
    return false
  end
  local usage = decode(sub(line, value_at(line, last + 1), -#after - 1))
  if type(usage) ~= "table" or not count_usual_text(meter, line, 1) then
    return false
  end
  end_document(meter, NOTHING, usage)
  return true
end

---@param meter Meter
---@param line string
---@return boolean only_usage
local function parse(meter, line)
  local bytes = meter.output.bytes
  local found, spans = M.end_scan(meter, line)
  if not (found and found.usage) then
    return false
  elseif meter.output.bytes > bytes and found.usage ~= "" then
    meter.after_usage = sub(line, spans.usage + #found.usage)
  end
  return is_only_usage(found)
end

---Reads a whole short line. Only one that may report usage is parsed.
---@param meter Meter
---@param line string
---@return boolean only_usage it reports usage, and has no choices
function M.line(meter, line)
  if may_report(line, meter.api.usage_word, 1) then
    return not read_like_last(meter, line) and parse(meter, line)
  end
  local needles = meter.keys.needles
  if not count_usual_text(meter, line, 1) then
    for i = 2, #needles do
      if count_text(meter, line, needles[i], 1) then
        return false
      end
    end
    meter.finished = meter.finished or (#line <= DONE_BYTES and find(line, "[DONE]", 1, true) ~= nil)
  end
  return false
end

return M
