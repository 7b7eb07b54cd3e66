-- Estimates a request's input tokens. It walks the whole body rather than the fields that an API is known
-- to have, so that text counts wherever a caller puts it.

local fields = require("tideweir.llm.fields")
local text_tokens = require("tideweir.llm.text_tokens")

local TOKENS_PER_MESSAGE, TOKENS_PER_SCHEMA_FIELD = 3, 1
local DIGITS_PER_TOKEN = 3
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
  format arguments args response documents chattemplatekwargs variables]])
local REFERENCES = set_of("fileid fileurl fileuri previousresponseid conversation cachedcontent")
local SEALED = set_of("signature thoughtsignature encryptedcontent")
local STRUCTURE = set_of("role type")
-- Any other name inside a message is counted as text, since a chat template may print an object whole.
local FORMAT_NAMES = set_of([[content text parts id name function toolcalls toolcallid callid tooluseid functioncall
  functionresponse input output thinking summary status data mediatype detail cachecontrol annotations
  maxoutputtokens candidatecount temperature topp topk]])
local MAX_REFERENCE_BYTES = 8192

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
  media_type = type(media_type) == "string" and media_type:lower() or ""
  local family = media_type:match("^%a+")
  if family == "image" then
    tally.other = tally.other + tally.media.image
  elseif family == "audio" then
    add_by_size(tally, data, tally.media.audio_per_mb)
  elseif type(data) ~= "string" or family == "video" or media_type:find("pdf$") or media_type:find("/vnd%.")
    or data:find("^JVBER") then -- %PDF
    add_by_size(tally, data, tally.media.file_per_mb)
  else
    tally.other = tally.other + #data / BASE64_TEXT_BYTES_PER_TOKEN
  end
end

local ATTACHED = set_of("base64 url file")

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
    add_typed(tally, type(value) == "string" and value:match("^data:([^;,]*)"), value)
  end,
  inlinedata = function(tally, value)
    add_typed(tally, type(value) == "table" and (value.mimeType or value.mime_type), inner(value, "data"))
  end,
  source = function(tally, value, parent)
    if type(value) ~= "table" or not ATTACHED[value.type] then
      return false
    end
    add_typed(tally, parent.type == "image" and "image" or value.media_type, value.data)
  end,
  result = function(tally, _, parent)
    if parent.type ~= "image_generation_call" then
      return false
    end
    tally.other = tally.other + tally.media.image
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
---@param nested boolean?
local function add_field(tally, key, value, parent, nested)
  local name = #key < 32 and fields.fold(key) or ""
  local kind = type(value)
  if STRUCTURE[name] and kind == "string" and #value < 32 then
    tally.markup = tally.markup + (name == "role" and TOKENS_PER_MESSAGE + 1 or 0)
  elseif kind == "string" and (SEALED[name] or (name == "data" and parent.type == "redacted_thinking")) then
    tally.other = tally.other + #value / SEALED_BYTES_PER_TOKEN
  elseif kind ~= "string" and kind ~= "table" then
    if nested and not FORMAT_NAMES[name] then
      add_text(tally, key)
    end
  elseif REFERENCES[name] then
    tally.other = tally.other + tally.media.reference
    if kind == "table" or #value > MAX_REFERENCE_BYTES then
      walk(tally, value)
    end
  elseif not MEDIA[name] or MEDIA[name](tally, value, parent) == false then
    if nested and not FORMAT_NAMES[name] then
      add_text(tally, key)
    end
    walk(tally, value, FREE_FORM[name] or (name == "input" and parent.name ~= nil))
  end
end

---@param tally Tally
---@param value any
---@param free_form boolean?
function walk(tally, value, free_form)
  local kind = type(value)
  if kind == "string" then
    add_text(tally, value)
  elseif kind == "number" and not free_form then
    tally.other = tally.other + 1 -- a token's id
  elseif kind ~= "table" then
    local digits = kind == "number" and #("%.15g"):format(value) or 1
    tally.markup = tally.markup + 1 + math.ceil(digits / DIGITS_PER_TOKEN)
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
        add_field(tally, key, item, value, true)
      end
    end
  end
end

---@param body table
---@param escaped table<string, boolean> its strings that were not decoded
---@param media table
---@param seed integer picks the sample of a long prompt
---@return number text tokens, to which the key's learned correction applies
---@return number other tokens: media, token ids, and input that cannot be seen from here
return function(body, escaped, media, seed)
  local tally = { media = media, texts = {}, bytes = 0, markup = 0, other = 0 }
  for key, value in pairs(body) do
    if not SETTINGS[#key < 32 and fields.fold(key)] then
      add_field(tally, key, value, body)
    end
  end
  local tokens = tally.markup + (body.messages and TOKENS_PER_MESSAGE or 0)
    + text_tokens.total(tally.texts, tally.bytes, escaped, seed)
  return math.floor(tokens + 0.5), math.ceil(tally.other)
end
