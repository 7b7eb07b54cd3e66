-- Makes an OpenAI stream report its usage, by splicing bytes: encoding the body again would cost as much
-- as decoding it, turn [] into {}, and round long integers.

local scanner = require("tideweir.llm.scanner")

local FLAG = '"include_usage":true'

---Finds the value at a place in a JSON document.
---@param body string
---@param paths table names the place "value"
---@return integer? first
---@return string json
local function locate(body, paths)
  local reader = scanner.new(paths, {}, error)
  scanner.feed(reader, body, 1)
  return reader.spans.value, reader.found.value
end

---@param body string a valid JSON object with at least one member
---@param has_options boolean? it has a stream_options member, even if null
---@return string head
---@return string tail left apart, to save copying a large body once more
return function(body, has_options)
  if has_options then
    local first, flag = locate(body, { stream_options = { include_usage = "value" } })
    if first and flag ~= "" then
      return body:sub(1, first - 1), "true" .. body:sub(first + #flag)
    end
    local options
    first, options = locate(body, { stream_options = "value" })
    if first and options ~= "" then
      local members = options:match("^%s*{%s*(\".*)}%s*$")
      members = members and members .. "," .. FLAG or FLAG
      return body:sub(1, first - 1), "{" .. members .. "}" .. body:sub(first + #options)
    end
  end
  -- At the end, where it wins over any member of that name that was spelled with escapes.
  local last = #body
  while body:byte(last) ~= 125 do
    last = last - 1
  end
  return body:sub(1, last - 1), ',"stream_options":{' .. FLAG .. "}}"
end
