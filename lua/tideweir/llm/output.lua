-- Estimates the tokens of generated text as it passes, for a reply that ends before it reports them.
-- The text is judged in blocks at fixed offsets, so how it was cut into pieces makes no difference.

local weigh = require("tideweir.llm.text_weigher")

local BLOCK = 256
-- After the first blocks, one in STRIDE is judged and stands for those that follow it.
local JUDGED_BLOCKS, STRIDE = 4, 4
local BYTES_PER_TOKEN = 4
-- Only a stream can be ended early, so a plain reply's text is judged only if it must be, or once there is this much.
local PLAIN_BATCH = 16384

---@class Output
---@field tokens number in the whole blocks
---@field bytes integer
---@field blocks integer
---@field per_block number
---@field rest string that is not judged yet
---@field batch integer how long the rest may grow

local M = {}

---@param plain boolean the reply is no stream
---@return Output
function M.new(plain)
  return { tokens = 0, bytes = 0, blocks = 0, per_block = 0, rest = "", batch = plain and PLAIN_BATCH or BLOCK }
end

---@param text string
---@return number
local function judge(text)
  return (weigh(text, 1, #text, text:find("\\", 1, true) ~= nil))
end

---@param output Output
local function judge_blocks(output)
  local text, at = output.rest, 1
  while #text - at + 1 >= BLOCK do
    if output.blocks < JUDGED_BLOCKS or output.blocks % STRIDE == 0 then
      output.per_block = judge(text:sub(at, at + BLOCK - 1))
    end
    output.tokens, output.blocks, at = output.tokens + output.per_block, output.blocks + 1, at + BLOCK
  end
  output.rest = text:sub(at)
end

---@param output Output
---@param piece string from inside a JSON string
function M.add(output, piece)
  output.rest, output.bytes = output.rest .. piece, output.bytes + #piece
  if #output.rest >= output.batch then
    judge_blocks(output)
  end
end

---Cheap enough to ask after every event.
---@param output Output
---@return number
function M.roughly(output)
  return output.tokens + #output.rest / BYTES_PER_TOKEN
end

---@param output Output
---@return number
function M.count(output)
  judge_blocks(output)
  return output.tokens + math.max(judge(output.rest), math.min(#output.rest, 1))
end

return M
