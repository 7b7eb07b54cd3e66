-- Tells from a request's method and path what kind of call it is.

local anthropic = require("tideweir.llm.api.anthropic")
local chat = require("tideweir.llm.api.chat")
local completions = require("tideweir.llm.api.completions")
local embeddings = require("tideweir.llm.api.embeddings")
local gemini = require("tideweir.llm.api.gemini")
local memo = require("tideweir.memo")
local ollama = require("tideweir.llm.api.ollama")
local other = require("tideweir.llm.api.other")
local responses = require("tideweir.llm.api.responses")

---One API's request and reply formats.
---@class Api
---@field dialect Dialect
---@field read fun(body: table, endpoint: Endpoint): Wants
---@field paths table where in a reply's JSON the things to capture are, and under which names
---@field usage_word string ends the key without which a stream event reports no usage
---@field text_keys string[] the keys of generated text in stream events
---@field plain_text_keys string[]? the same in a plain reply, if they differ
---@field usage fun(reported: Reported, usage: any, found: table<string, string>): boolean whether it read an output
---@field stream_error (fun(refusal: Refusal, message: string): table)?
---@field error_event string? the name of the event that carries an error

---What a request asks for.
---@class Wants
---@field model string?
---@field cap number? output tokens for each choice; nil if it has none
---@field choices number?
---@field stream boolean|"array"|nil "array" if, short of server-sent events, it comes as one JSON array
---@field lacks_usage boolean? the stream reports usage only if we ask for it
---@field has_stream_options boolean?
---@field flat string? the flat charge that stands in for metering
---@field surcharge string? the flat charge whose cost comes on top
---@field hosted_tools boolean? the provider adds input of its own

---How a vendor words errors and rate limits.
---@class Dialect
---@field error fun(refusal: Refusal, message: string): table
---@field rate_headers fun(header: table, grant: table, now: number)

---metered: sized, reserved and settled. flat: spends money and reports no tokens. free: generates nothing.
---other: unknown to us, and charged what its reply reports.
---@class Endpoint
---@field kind "metered"|"flat"|"free"|"other"
---@field type string what live profiles file it under: chat, completion, embedding, or else its kind
---@field dialect Dialect
---@field known boolean the path is one of an LLM API's
---@field has_body boolean
---@field upgrades boolean? to a WebSocket
---@field api Api? nil if the reply is not read
---@field flat string?
---@field model string? named in the path
---@field stream boolean?
---@field embeds boolean?

-- In order; each pattern is for the end of the path, in lower case.
local PATHS = {
  { "/chat/completions$", api = chat },
  { "/api/chat$", api = ollama },
  { "/api/generate$", api = ollama },
  { "/api/embed$", api = ollama, embeds = true },
  { "/api/embeddings$", api = ollama, embeds = true },
  { "/completions$", api = completions },
  { "/responses$", api = responses },
  { "/embeddings$", api = embeddings },
  { "/threads/[^/]+/messages$", free = true },
  { "/messages$", api = anthropic },
  { ":%a*rawpredict$", api = anthropic },
  { ":generatecontent$", api = gemini },
  { ":streamgeneratecontent$", api = gemini, stream = true },
  { ":embedcontent$", api = gemini, embeds = true },
  { ":batchembedcontents$", api = gemini, embeds = true },
  { "/count_tokens$", free = true }, { "/input_tokens$", free = true }, { ":counttokens$", free = true },
  { "tokenize$", free = true }, { "/cancel$", free = true }, { "/chat/completions/[^/]+$", free = true },
  { "/moderations$", free = true }, { "/api/show$", free = true },
  { "/batches$", flat = "batches" }, { ":%a*batch%a+$", flat = "batches" },
  { "/batchpredictionjobs$", flat = "batches" },
  { "/realtime", flat = "realtime" }, { "/live/", flat = "realtime" }, { "/auth_tokens$", flat = "realtime" },
  { "/images", flat = "images" }, { ":predict$", flat = "images" },
  { "/audio/", flat = "audio" },
  { "/videos?", flat = "video" }, { ":predictlongrunning$", flat = "video" },
  { "/fine[_-]tun", flat = "fine_tuning" }, { "/tunedmodels$", flat = "fine_tuning" },
  { "/tuningjobs$", flat = "fine_tuning" },
  { "/runs$", flat = "assistants" }, { "/submit_tool_outputs$", flat = "assistants" },
  { "/interactions$", flat = "assistants" }, { "/sessions", flat = "assistants" },
  { "/vector_stores", flat = "storage" }, { "/cachedcontents", flat = "storage" }, { "/containers$", flat = "storage" },
  { "/files", free = true }, { "/uploads", free = true },
  -- Free to read.
  { "/models" }, { "/responses/" }, { "/batches/" }, { "/conversations" }, { "/operations/" },
  { "/api/tags$" }, { "/api/ps$" }, { "/api/version$" },
}

local READS = { GET = true, HEAD = true, OPTIONS = true, DELETE = true }

local M = { DEFAULT_DIALECT = chat.dialect }

local MODEL_IN_PATH = { "odels/()[^/:]+():%a+$", "/deployments/()[^/]+()/", "/engines/()[^/]+()/" }

---What a path says by itself.
---@type fun(uri: string): { match: table?, model: string?, dialect: Dialect, ambiguous: boolean }
local read_path = memo(function(uri)
  -- Some servers ignore a path's letter case, doubled slashes and a closing one.
  local tidy = uri:gsub("//+", "/"):gsub("/$", "")
  local path = tidy:lower()
  local said = {
    ambiguous = (uri:find("[%c%%?#;\\]") or uri:find(" $")) ~= nil,
    dialect = (path:find("^/v1beta/") and gemini or path:find("^/api/") and ollama or chat).dialect,
  }
  for _, entry in ipairs(PATHS) do
    said.match = said.match or path:find(entry[1]) and entry
  end
  for _, pattern in ipairs(MODEL_IN_PATH) do
    local from, to = path:match(pattern)
    said.model = said.model or from and tidy:sub(from, to - 1)
  end
  return said
end)

---@param upgrade string|string[]|nil
---@return boolean
local function names_websocket(upgrade)
  return type(upgrade) == "table" or (upgrade ~= nil and upgrade:lower():find("websocket", 1, true) ~= nil)
end

---Servers disagree on what such a path names, so the upstream might run another call than the one we see.
---@param uri string as Nginx decoded it
---@param target string as it was sent
---@return boolean
function M.is_ambiguous(uri, target)
  if read_path(uri).ambiguous then
    return true
  elseif target == uri then
    return false
  end
  local path = target:match("^[^?]*"):gsub("%%2[Ee]", "."):gsub("%%2[Ff]", "/")
  return (path .. "/"):find("/../", 1, true) ~= nil
end

---@param method string
---@param uri string
---@param has_body boolean
---@param headers table
---@return Endpoint
function M.classify(method, uri, has_body, headers)
  local path = read_path(uri)
  local match = path.match
  local api = match and match.api
  local vendor = api or headers["anthropic-version"] and anthropic or headers["x-goog-api-key"] and gemini or path
  local reads = READS[method] and not (headers["x-http-method-override"] or headers["x-http-method"])
  local endpoint = {
    kind = "other", type = "other", known = match ~= nil, dialect = vendor.dialect, has_body = has_body,
    model = path.model,
  }
  if method == "GET" and not has_body and names_websocket(headers.upgrade) then
    endpoint.kind, endpoint.flat, endpoint.upgrades = "flat", "realtime", true
  elseif match and (match.free or (reads and not (api and has_body))) then
    endpoint.kind = "free"
  elseif match and match.flat then
    endpoint.kind, endpoint.flat = "flat", match.flat
  elseif match and api then
    endpoint.kind, endpoint.api, endpoint.stream, endpoint.embeds = "metered", api, match.stream, match.embeds
  elseif not reads then -- what is read back may repeat the usage of an earlier call
    endpoint.api = other
  end
  endpoint.type = endpoint.kind ~= "metered" and (endpoint.flat or endpoint.kind)
    or (endpoint.embeds or api == embeddings) and "embedding" or api == completions and "completion" or "chat"
  return endpoint
end

return M
