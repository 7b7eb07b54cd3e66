-- Tells the clients with a history from newcomers, by the Bloom filter that daemon/risk/regulars.go keeps.
-- It stays in base64, six bits to a letter: decoding a megabyte would stall the worker.

local client_hash = require("tideweir.flood.client_hash")

local byte, floor = string.byte, math.floor

local LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
local VALUES, PLACES = {}, { [0] = 32, 16, 8, 4, 2, 1 }
for i = 1, #LETTERS do
  VALUES[byte(LETTERS, i)] = i - 1
end

local M = {}

---@param filter string
---@param client string
---@param salt number
---@return boolean
local function probe(filter, client, salt)
  local bit = client_hash(client, salt) % (#filter * 6)
  return floor(VALUES[byte(filter, floor(bit / 6) + 1)] / PLACES[bit % 6]) % 2 == 1
end

---@param filter string?
---@param client string
---@return boolean
function M.has(filter, client)
  return filter ~= nil and probe(filter, client, 0) and probe(filter, client, 1) and probe(filter, client, 2)
end

return M
