-- Packs events into fixed records, as daemon/event reads them; spec/vectors/events.json pins the format.

local bit = require("bit")
local clear = require("table.clear")
local ffi = require("ffi")
local hashing = require("tideweir.edge.hashing")
local mark = require("tideweir.mark")
local outcome = require("tideweir.outcome")
local request = require("tideweir.challenge.request")

local band, byte, copy, sub = bit.band, string.byte, ffi.copy, string.sub

-- Past CAPACITY, requests are only counted by route and outcome, in the spare records.
local CAPACITY, SPARE = 8192, 2048
local HEAD_BYTES, RECORD_BYTES = 5, 56

-- The refusals of one device are folded into one record.
local FOLDS = {}
local REFUSALS = "THROTTLED BANNED BANNED_AUTOMATICALLY BANNED_LONG SHED CHALLENGED PACED SUSPECTED CAPTCHA"
for name in REFUSALS:gmatch("%S+") do
  FOLDS[outcome[name]] = true
end

local records = ffi.new([[struct {
  uint8_t head[13]; uint8_t client_length; uint16_t status; uint32_t count; uint32_t duration_ms; double time;
  uint32_t fingerprint, cookie; int32_t path, query, shape; uint16_t params, marks;
}[?] ]], CAPACITY + SPARE) --[[@as table<integer, table>]]
-- Targets are hashed when the buffer is emptied, since a loop would keep the log handler from compiling.
local used, folded, targets = 0, {}, {}

local M = {}

---@param stamp string the route's id, the outcome, the client, and one more byte
---@param status integer
---@param duration number
---@param time number
---@param fingerprint number
---@param cookie number
---@return boolean fresh it has a record of its own, which must be described next
function M.add(stamp, status, duration, time, fingerprint, cookie)
  local folds = FOLDS[byte(stamp, HEAD_BYTES)]
  if used >= CAPACITY and not folded[stamp] then
    stamp, folds = sub(stamp, 1, HEAD_BYTES) .. " ", true
  end
  if folds then
    local earlier = folded[stamp] and records[folded[stamp]]
    if earlier and (used >= CAPACITY or (earlier.fingerprint == fingerprint and earlier.cookie == cookie)) then
      earlier.count, earlier.time = earlier.count + 1, time
      return false
    elseif used == CAPACITY + SPARE then
      return false
    end
    folded[stamp] = used
  end
  local record, length = records[used], #stamp - 1
  copy(record.head, stamp, length)
  record.client_length, record.status, record.count = length - HEAD_BYTES, status, 1
  record.duration_ms, record.time = duration * 1000 + 0.5, time
  record.fingerprint, record.cookie = fingerprint, cookie
  used = used + 1
  return true
end

---Completes the record that was added last.
---@param marks integer
---@param target string
function M.describe(marks, target)
  records[used - 1].marks, targets[used] = marks, target
end

---Empties the buffer.
---@param static_types table<string?, boolean>
---@return string records
function M.take(static_types)
  for i = 1, used do
    local target = targets[i] or "/" -- if describing it failed
    local write = band(records[i - 1].marks, mark.WRITE) ~= 0
    local path, shape, query, params, ending = hashing.target(target, write)
    local record = records[i - 1] -- only now, or LuaJIT would allocate it to outlive the hashing loop
    record.path, record.shape, record.query, record.params, targets[i] = path, shape, query, params, false
    if ending and static_types[ending] and not write then
      record.marks = band(record.marks, bit.bnot(mark.PAGE)) + mark.ASSET + (ending == "ico" and mark.ICON or 0)
    end
    if record.status == 403 and request.answer(target) then
      record.marks = record.marks + mark.WRONG_ANSWER
    end
  end
  local packed = ffi.string(records, used * RECORD_BYTES)
  used = 0
  clear(folded)
  return packed
end

return M
