-- Estimates a request's input tokens. It walks the whole body rather than the fields that an API is known
-- to have, so that text counts wherever a caller puts it.

local fields = require("tideweir.llm.fields")
local text_tokens = require("tideweir.llm.text_tokens")

-- However long the prompt, about this many bytes of it are read.
local SAMPLE_BYTES = 4096
local TOKENS_PER_MESSAGE, TOKENS_PER_SCHEMA_FIELD = 3, 1
local DECODED_MB_PER_BYTE = 0.75 / 2 ^ 20
local SEALED_BYTES_PER_TOKEN, BASE64_TEXT_BYTES_PER_TOKEN = 6, 4

---@param names string
---@return table<string, boolean>
local function set_of(names)
  local set = {}
  for name in names:gmatch("%S+") do
    set[name] = true
  end
  return set
end

local SETTINGS = set_of([[model stream streamoptions user metadata safetyidentifier promptcachekey servicetier
  safetysettings options keepalive logitbias encodingformat include labels stop stopsequences]])
-- Below these the caller chooses the names, which reach the model too and mean nothing to us.
local FREE_FORM = set_of([[tools functions parameters inputschema schema jsonschema responseschema responsejsonschema
  format arguments args response documents chattemplatekwargs]])
local REFERENCES = set_of("fileid fileurl fileuri previousresponseid conversation cachedcontent")
local SEALED = set_of("signature thoughtsignature encryptedcontent")
local STRUCTURE = set_of("role type cachecontrol")

---@class Tally
---@field media table the policy's token counts for what is not text
---@field texts string[]
---@field bytes number
---@field markup number tokens of a chat template or a schema
---@field other number tokens that are not text

---@param tally Tally
---@param data any base64, a data URL, or a link
---@param per_mb number
local function add_by_size(tally, data, per_mb)
  local inline = type(data) == "string" and not data:find("^https?:")
  local tokens = inline and math.max(#data * DECODED_MB_PER_BYTE * per_mb, tally.media.image) or tally.media.reference
  tally.other = tally.other + tokens
end

---@param tally Tally
---@param media_type any
---@param data any
local function add_typed(tally, media_type, data)
  local family = type(media_type) == "string" and media_type:lower():match("^%a+")
  if family == "image" then
    tally.other = tally.other + tally.media.image
  elseif family == "text" and type(data) == "string" then
    tally.other = tally.other + #data / BASE64_TEXT_BYTES_PER_TOKEN
  else
    add_by_size(tally, data, family == "audio" and tally.media.audio_per_mb or tally.media.file_per_mb)
  end
end

---@param value any
---@param name string
---@return any
local function inner(value, name)
  return type(value) == "table" and value[name] or value
end

---Each adds the media under one name, and returns false if the value turns out to be text.
---@type table<string, fun(tally: Tally, value: any, parent: table): boolean?>
local MEDIA = {
  imageurl = function(tally, value, parent)
    local low = inner(value, "detail") == "low" or parent.detail == "low"
    tally.other = tally.other + (low and tally.media.image_low or tally.media.image)
  end,
  images = function(tally, value)
    tally.other = tally.other + (type(value) == "table" and #value or 1) * tally.media.image
  end,
  inputaudio = function(tally, value)
    add_by_size(tally, inner(value, "data"), tally.media.audio_per_mb)
  end,
  audiourl = function(tally, value)
    add_by_size(tally, inner(value, "url"), tally.media.audio_per_mb)
  end,
  videourl = function(tally, value)
    add_by_size(tally, inner(value, "url"), tally.media.file_per_mb)
  end,
  filedata = function(tally, value)
    add_typed(tally, type(value) == "string" and value:match("^data:(%a+/)"), value)
  end,
  inlinedata = function(tally, value)
    add_typed(tally, type(value) == "table" and (value.mimeType or value.mime_type), inner(value, "data"))
  end,
  source = function(tally, value, parent)
    if type(value) ~= "table" or value.type == "text" or value.type == "content" then
      return false
    end
    add_typed(tally, parent.type == "image" and "image" or value.media_type, value.data)
  end,
}

---@param tally Tally
---@param text string
local function add_text(tally, text)
  tally.texts[#tally.texts + 1], tally.bytes = text, tally.bytes + #text
end

local walk

---@param tally Tally
---@param key string
---@param value any
---@param parent table
local function add_field(tally, key, value, parent)
  local name = #key < 32 and fields.fold(key) or ""
  local kind = type(value)
  if kind ~= "string" and kind ~= "table" then
    return
  elseif STRUCTURE[name] and (kind == "table" and name == "cachecontrol" or kind == "string" and #value < 32) then
    tally.markup = tally.markup + (name == "role" and TOKENS_PER_MESSAGE + 1 or 0)
  elseif REFERENCES[name] then
    tally.other = tally.other + tally.media.reference
  elseif kind == "string" and (SEALED[name] or (name == "data" and parent.type == "redacted_thinking")) then
    tally.other = tally.other + #value / SEALED_BYTES_PER_TOKEN
  elseif not MEDIA[name] or MEDIA[name](tally, value, parent) == false then
    walk(tally, value, FREE_FORM[name] or (name == "input" and parent.name ~= nil and parent.id ~= nil))
  end
end

---@param tally Tally
---@param value any
---@param free_form boolean?
function walk(tally, value, free_form)
  local kind = type(value)
  if kind == "string" then
    add_text(tally, value)
  elseif kind ~= "table" then
    -- In a prompt, a number is a token's id.
    tally.markup = tally.markup + (free_form and 1 or 0)
    tally.other = tally.other + (not free_form and kind == "number" and 1 or 0)
  elseif value[1] ~= nil then
    for i = 1, #value do
      walk(tally, value[i], free_form)
    end
  else
    for key, item in pairs(value) do
      if free_form then
        add_text(tally, key)
        tally.markup = tally.markup + TOKENS_PER_SCHEMA_FIELD
        walk(tally, item, true)
      else
        add_field(tally, key, item, value)
      end
    end
  end
end

---@param body table
---@param media table
---@return number text tokens, to which the key's learned correction applies
---@return number other tokens: media, token ids, and input that cannot be seen from here
return function(body, media)
  local tally = { media = media, texts = {}, bytes = 0, markup = 0, other = 0 }
  for key, value in pairs(body) do
    if not SETTINGS[#key < 32 and fields.fold(key)] then
      add_field(tally, key, value, body)
    end
  end
  local tokens = tally.markup + (body.messages and TOKENS_PER_MESSAGE or 0)
  local share = math.min(1, SAMPLE_BYTES / math.max(tally.bytes, 1))
  for _, text in ipairs(tally.texts) do
    tokens = tokens + text_tokens.count(text, #text * share)
  end
  return math.floor(tokens + 0.5), math.ceil(tally.other)
end
