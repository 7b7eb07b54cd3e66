local cjson = require("cjson.safe")
local harness = require("spec.harness")
local json = require("tideweir.llm.json")

-- As they stand inside a JSON string.
local SCRAPS = { "Some words ", "é漢字", "\\n", '\\"', "\\\\", '\\\\\\"', "\\u00e9", "\\/", "}]", '\\":' }
local DAMAGE = { "", '"', "\\", "\\u", "}", ",", ":", "x", "\255" }

local function text()
  local parts = {}
  for i = 1, math.random(120) do
    parts[i] = SCRAPS[math.random(#SCRAPS)]
  end
  return '"' .. table.concat(parts) .. '"'
end

local function unescaped(value, escaped)
  if type(value) ~= "table" then
    return escaped[value] and cjson.decode('"' .. value .. '"') or value
  end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = unescaped(item, escaped)
  end
  return copy
end

harness.test("a request whose long strings are left escaped reads, and fails, as one that is decoded whole", function()
  math.randomseed(1)
  local refused = 0
  for _ = 1, 5000 do
    local body = ('{"a":%s,"list":[%s,{%s :%s}],"z":1}'):format(text(), text(), text(), text())
    local at = math.random(#body)
    body = body:sub(1, at - 1) .. DAMAGE[math.random(#DAMAGE)] .. body:sub(at + 1)
    local whole, err = cjson.decode(body)
    local object, problem, escaped = json.decode_request(body)
    harness.equal(problem, err and "is not valid JSON: " .. err, body)
    harness.equal(unescaped(object, escaped or {}), whole, body)
    refused = refused + (err and 1 or 0)
  end
  harness.truthy(refused > 500 and refused < 4500)
end)
