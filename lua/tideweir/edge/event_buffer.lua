-- Packs events into fixed records, as daemon/event reads them; spec/vectors/events.json pins the format.

local ffi = require("ffi")
local outcome = require("tideweir.outcome")

local byte, copy, sub = string.byte, ffi.copy, string.sub

-- Past CAPACITY, requests are only counted by route and outcome, in the spare records.
local CAPACITY, SPARE = 8192, 2048
local HEAD_BYTES, RECORD_BYTES = 5, 32

local records = ffi.new([[struct {
  uint8_t mark[13]; uint8_t client_length; uint16_t status; uint32_t count; uint32_t duration_ms; double time;
}[?] ]], CAPACITY + SPARE) --[[@as table<integer, table>]]
local used, folded = 0, {}

local M = {}

---@param mark string the route's id, the outcome and the client
---@param status integer
---@param duration number
---@param time number
function M.add(mark, status, duration, time)
  local folds = byte(mark, HEAD_BYTES) >= outcome.THROTTLED and byte(mark, HEAD_BYTES) ~= outcome.DELAYED
  if used >= CAPACITY and not folded[mark] then
    mark, folds = sub(mark, 1, HEAD_BYTES), true
  end
  if folds then
    local index = folded[mark]
    if index then
      records[index].count, records[index].time = records[index].count + 1, time
      return
    elseif used == CAPACITY + SPARE then
      return
    end
    folded[mark] = used
  end
  local record = records[used]
  copy(record.mark, mark, #mark)
  record.client_length, record.status, record.count = #mark - HEAD_BYTES, status, 1
  record.duration_ms, record.time = duration * 1000 + 0.5, time
  used = used + 1
end

---Empties the buffer.
---@return string records
function M.take()
  local packed = ffi.string(records, used * RECORD_BYTES)
  used, folded = 0, {}
  return packed
end

return M
