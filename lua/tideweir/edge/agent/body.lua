-- Reads what the agent guard wants from a request's body. Nothing that it returns holds the body.

local bodies = require("tideweir.edge.llm.body")
local decoder = require("cjson.safe").new()
local fields = require("tideweir.agent.fields")
local json = require("tideweir.llm.json")

local crc32, re_find, sub = ngx.crc32_long, ngx.re.find, string.sub

-- A body is told from others by its length and this much of each end.
local END_BYTES = 160
local NOT_JSON = [[^(?:multipart|image|audio|video)/|^application/(?:grpc|octet-stream|pdf|zip)]]
local JSON_START = [=[^(?:\xEF\xBB\xBF)?\s*[\[{]]=]
local ID_FIELD = [[(?:_id|Id|"id|"page|"offset)"\s*:\s*"?[A-Za-z_-]*(\d{1,15})\b]]

---@class Gist
---@field declared Declared
---@field hash number
---@field id number? the first id that it names

local NOTHING = { declared = {}, hash = 0 }

local M = { NOTHING = NOTHING }

---@param text string
---@param settings AgentSettings
---@param decoded table?
---@return Declared
local function declared_in(text, settings, decoded)
  -- Most bodies name none of the fields, and searching is far cheaper than decoding.
  if not re_find(text, settings.mention, "jo") then
    return NOTHING.declared
  end
  if not decoded then
    local _, bracket = re_find(text, JSON_START, "jo")
    if not bracket then
      return NOTHING.declared
    end
    decoded = not json.has_too_many_containers(text) and decoder.decode(bracket == 1 and text or sub(text, bracket))
  end
  return type(decoded) == "table" and fields(decoded, settings) or { unreadable = true }
end

---@param text string
---@param settings AgentSettings
---@param decoded table? if that has been done already
---@return Gist
function M.gist(text, settings, decoded)
  local head = sub(text, 1, END_BYTES)
  local from, to = re_find(head, ID_FIELD, "jo", nil, 1)
  return {
    declared = declared_in(text, settings, decoded), id = from and tonumber(sub(head, from, to)),
    hash = crc32(head) + (#text > END_BYTES and crc32(sub(text, -END_BYTES)) + #text or 0),
  }
end

---Leaves unread a body that is too large, compressed, or of a type that cannot be JSON.
---@param method string
---@param headers table
---@param settings AgentSettings
---@return Gist
function M.read(method, headers, settings)
  local kind = headers["content-type"]
  if not bodies.exists(method, headers) or bodies.is_compressed(headers)
    or (tonumber(headers["content-length"]) or 0) > settings.max_body
    or (kind ~= "application/json" and type(kind) == "string" and re_find(kind, NOT_JSON, "ijo")) then
    return NOTHING
  end
  local text = bodies.read_up_to(settings.max_body)
  return text and M.gist(text, settings) or NOTHING
end

return M
