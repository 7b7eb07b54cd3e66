-- Times text_tokens.count on the test passages. From the top of the checkout: luajit test/fit/speed.lua
package.path = "lua/?.lua;" .. package.path
local count = require("tideweir.llm.text_tokens").count

local ROUNDS, CALLS, TEXTS = 9, 5000, 16

local file = assert(io.open("test/fit/testdata/passages.txt", "rb"))
local passages = file:read("*a"):rep(40)
file:close()

local function median_nanoseconds(size, budget)
  local texts, times = {}, {}
  for i = 1, TEXTS do
    texts[i] = passages:sub(i * 500, i * 500 + size - i) -- each length has its own windows
  end
  for round = 1, ROUNDS do
    local tokens, started = 0, os.clock()
    for call = 1, CALLS do
      tokens = tokens + count(texts[call % TEXTS + 1], budget)
    end
    times[round] = (os.clock() - started) / CALLS * 1e9
    assert(tokens > 0)
  end
  table.sort(times)
  return times[(ROUNDS + 1) / 2]
end

for _, budget in ipairs({ 2048, 256, 32 }) do
  for _, size in ipairs({ 4096, 409600 }) do
    print(("%6d bytes, budget %4d: %5.0f ns"):format(size, budget, median_nanoseconds(size, budget)))
  end
end
