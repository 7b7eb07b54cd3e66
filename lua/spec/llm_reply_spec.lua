local endpoints = require("tideweir.llm.endpoints")
local harness = require("spec.harness")
local meters = require("tideweir.llm.meter")
local replies = require("tideweir.llm.reply")

local test, equal, truthy = harness.test, harness.equal, harness.truthy

local SEEDS = 25

---Returns a function that draws from 1 to n, the same on both VMs.
local function generator(seed)
  local state = seed * 7919
  return function(n)
    state = state * 48271 % 2147483647
    return state % n + 1
  end
end

-- As they stand inside a JSON string.
local SCRAPS = {
  "The bridge ", "é漢字", "\\n", '\\"', "\\\\", '\\\\\\"', "\\u00e9", "\\ud83d\\ude00", "}]", "data: [DONE]",
  '\\",\\"usage\\":{\\"total_tokens\\":1,\\"output_tokens\\":1}', '\\"done\\":true', "usage", "usageMetadata",
}

---Now and then its line is about as long as the longest that is held.
local function text(draw)
  local parts = { draw(8) == 1 and ("x"):rep(3950 + draw(200)) or "" }
  for _ = 1, draw(6) do
    parts[#parts + 1] = SCRAPS[draw(#SCRAPS)]
  end
  return table.concat(parts)
end

local CHAT_USAGE = '"usage":{"prompt_tokens":50,"completion_tokens":30}'
local GEMINI_TEXT = '{"candidates":[{"content":{"parts":[{"text": "TEXT"}]}}],"usageMetadata":{"promptTokenCount":50}}'
local GEMINI_USAGE = '{"usageMetadata":{"promptTokenCount":50,"candidatesTokenCount":30}}'

-- Each reports 50 tokens in and 30 out. | ends a line.
local SHAPES = {
  chat = {
    path = "/chat/completions", format = "events", head = ': keep-alive||data: {"choices":[],"usage":null}||',
    event = 'data: {"choices":[{"delta":{"content":"TEXT"}}],"usage":null}||',
    hidden = 'data: {"choices":[],' .. CHAT_USAGE .. "}||", tail = "data: [DONE]||",
  },
  ["chat, with no last line end"] = {
    path = "/chat/completions", format = "events", event = 'data:{"choices":[{"delta":{"reasoning":"TEXT"}}]}||',
    tail = 'data:{"choices":[{}],' .. CHAT_USAGE .. "}",
  },
  ["plain chat"] = {
    path = "/chat/completions", format = "json", head = '{"choices":[|', event = '{"message":{"content":"TEXT"}},|',
    tail = '{"usage":{"prompt_tokens":1}}],|' .. CHAT_USAGE .. "}",
  },
  responses = {
    path = "/responses", format = "events", event = 'event: response.output_text.delta|data: {"delta":"TEXT"}||',
    tail = 'event: response.completed|data: {"response":{"output":[{"text":"TEXT"}],'
      .. '"usage":{"input_tokens":50,"output_tokens":30}}}||',
  },
  anthropic = {
    path = "/messages", format = "events",
    head = 'event: message_start|data: {"message":{"usage":{"input_tokens":50,"output_tokens":1}}}||',
    event = 'event: content_block_delta|data: {"delta":{"type":"text_delta","text":"TEXT"}}||',
    tail = 'event: message_delta|data: {"usage":{"output_tokens":30}}||',
  },
  gemini = {
    path = "/models/m:streamGenerateContent", format = "events", event = "data: " .. GEMINI_TEXT .. "||",
    tail = "data: " .. GEMINI_USAGE .. "||",
  },
  ["gemini's array"] = {
    path = "/models/m:streamGenerateContent", format = "array", head = "[", event = GEMINI_TEXT .. ",|",
    tail = GEMINI_USAGE .. "]",
  },
  ollama = {
    path = "/api/chat", format = "lines", event = '{"message":{"content":"TEXT"},"done":false}|',
    tail = '{"message":{"content":""},"done":true,"prompt_eval_count":50,"eval_count":30}|',
  },
}

---Returns a reply event by event, and the bytes that the client should get.
local function compose(shape, draw)
  local newline, events, visible = draw(3) == 1 and "\r\n" or "\n", {}, ""
  local function add(template, hidden)
    local event = (template or ""):gsub("|", newline):gsub("TEXT", function() return text(draw) end)
    events[#events + 1], visible = event, visible .. (hidden and "" or event)
  end
  add(shape.head)
  for _ = 1, 2 + draw(4) do
    add(shape.event)
  end
  add(shape.hidden, true)
  add(shape.tail)
  return events, visible
end

local function cut(whole, draw)
  local chunks, at = {}, 1
  while at <= #whole do
    local size = whole:sub(at, at + 7) == "xxxxxxxx" and draw(1500) or draw(draw(2) == 1 and 3 or 120)
    chunks[#chunks + 1], at = whole:sub(at, at + size - 1), at + size
  end
  return chunks
end

local function new_reply(shape)
  return replies.new(endpoints.classify("POST", shape.path, true, {}).api, shape.format, shape.hidden ~= nil)
end

local function meter(shape, chunks, options)
  local reply, bytes, outrun = new_reply(shape), {}, false
  reply.limit = options.limit or reply.limit
  for i = 1, #chunks + (options.hangs_up and 0 or 1) do
    if not outrun then
      bytes[i], outrun = replies.feed(reply, chunks[i] or "", chunks[i] == nil)
    end
  end
  local reported, estimated = meters.output(reply)
  return {
    bytes = table.concat(bytes), outrun = outrun,
    input = reply.reported.input, output = reported, estimated = estimated,
  }
end

for name, shape in pairs(SHAPES) do
  test(name .. ": any cutting gives the reported counts and the same bytes", function()
    for seed = 1, SEEDS do
      local draw = generator(seed)
      local events, visible = compose(shape, draw)
      local whole = table.concat(events)
      local want = { bytes = visible, outrun = false, input = 50, output = 30, estimated = 0 }
      for _, chunks in ipairs({ events, { whole }, cut(whole, draw) }) do
        equal(meter(shape, chunks, {}), want, seed)
      end
    end
  end)

  test(name .. ": any cutting of a reply that breaks off gives the same charge and bytes", function()
    for seed = 1, SEEDS do
      local draw = generator(seed)
      local whole = table.concat((compose(shape, draw)))
      local part, options = whole:sub(1, draw(#whole)), { hangs_up = seed % 2 == 0 }
      equal(meter(shape, cut(part, draw), options), meter(shape, { part }, options), seed)
    end
  end)

  if shape.format ~= "json" then
    test(name .. ": any cutting ends a stream that outruns its limit after the same event", function()
      local ended = 0
      for seed = 1, SEEDS do
        local draw = generator(seed)
        local events = compose(shape, draw)
        local whole, options = table.concat(events), { limit = draw(20) }
        local want = meter(shape, { whole }, options)
        equal(meter(shape, events, options), want, seed)
        equal(meter(shape, cut(whole, draw), options), want, seed)
        ended = ended + (want.outrun and 1 or 0)
      end
      truthy(ended > SEEDS / 2)
    end)
  end
end

test("usage that comes with every event is read from each, and only where it belongs", function()
  local reply = new_reply(SHAPES.gemini)
  local function reported_after(members)
    replies.feed(reply, 'data: {"candidates":[{"text":"Hi"}],' .. members .. ',"responseId":"r"}\r\n\r\n', false)
    return reply.reported.output
  end
  equal(reported_after('"usageMetadata":{"candidatesTokenCount":2}'), 2)
  equal(reported_after('"usageMetadata":{"candidatesTokenCount":7,"thoughtsTokenCount":10}'), 17)
  equal(reported_after('"args":{"usageMetadata":{"candidatesTokenCount":99}}'), 17)
  equal(reported_after('"not_usageMetadata":{"candidatesTokenCount":99}'), 17)
  equal(reported_after('"args":{"usageMetadata":{}},"usageMetadata":{"candidatesTokenCount":20}'), 20)
  equal(reported_after('"usageMetadata":{"candidatesTokenCount":30},"modelVersion":"m"'), 30)
  equal(reply.output.bytes, 6 * #"Hi")
end)

test("an endless line is passed on, not held", function()
  local reply, piece = new_reply(SHAPES.chat), ("x"):rep(1000)
  local passed = #replies.feed(reply, 'data: {"id":"', false)
  for _ = 1, 50 do
    passed = passed + #replies.feed(reply, piece, false)
  end
  equal(passed, 13 + 50000)
  equal(reply.scanner.captured, false)
end)

test("the closing error ends its lines as the stream does", function()
  local reply = new_reply(SHAPES.gemini)
  replies.feed(reply, "data: {}\r\n\r\n", false)
  equal(replies.closing(reply, "{}"), "data: {}\r\n\r\n")
end)
