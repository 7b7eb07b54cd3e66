-- Reads what the agent guard wants from a request's body. Nothing that it returns holds the body.

local bodies = require("tideweir.edge.llm.body")
local scan = require("tideweir.agent.scan")

local crc32, sub = ngx.crc32_long, string.sub

-- A body is told from others by its length and this much of each end.
local END_BYTES = 160
local NOT_JSON = { "^multipart/", "^image/", "^audio/", "^video/", "^application/grpc", "^application/octet%-stream" }

---@alias Gist { declared: Declared, hash: number }

local M = { NOTHING = { declared = {}, hash = 0 } }

---@param text string
---@param settings AgentSettings
---@return Gist
function M.gist(text, settings)
  return {
    declared = scan(text, settings),
    hash = crc32(sub(text, 1, END_BYTES)) + (#text > END_BYTES and crc32(sub(text, -END_BYTES)) + #text or 0),
  }
end

---@param content_type any
---@return boolean
local function may_be_json(content_type)
  if content_type ~= "application/json" and type(content_type) == "string" then
    for _, pattern in ipairs(NOT_JSON) do
      if content_type:find(pattern) then
        return false
      end
    end
  end
  return true
end

---Leaves unread a body that is too large, compressed, or of a type that cannot be JSON.
---@param method string
---@param headers table
---@param settings AgentSettings
---@return Gist
function M.read(method, headers, settings)
  local text = bodies.exists(method, headers) and not bodies.is_compressed(headers)
    and (tonumber(headers["content-length"]) or 0) <= settings.max_body and may_be_json(headers["content-type"])
    and bodies.read_up_to(settings.max_body)
  return text and M.gist(text, settings) or M.NOTHING
end

return M
