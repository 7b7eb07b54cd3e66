-- Looks an address up in the ban and allow lists. They live in a store that all workers share, each entry
-- under its subject: its shape (kind, address length, prefix length) and the bytes that the prefix covers.
-- A ban on one client takes one read. Ranges take one for each shape in use, so a worker remembers the answer.

local byte, char, floor, max, sub = string.byte, string.char, math.floor, math.max, string.sub

local MEMO_SIZE = 50000
local CLIENT_BAN = { [4] = "b\4\32", [8] = "b\16\64" }
local DEVICE_BAN = { [4] = "d\4\32", [8] = "d\16\64" }
local STANDINGS = { a = "allowed", b = "banned", p = "proxy", c = "crawler" }
local PRECEDENCE = { allowed = 1, banned = 2, proxy = 3, crawler = 4, none = 5 }
local NONE = { standing = "none", ends = math.huge }

---@alias Standing "none"|"allowed"|"proxy"|"crawler"|"banned"|"banned automatically"

---An entry's value is its expiry. Its flags are four times the generation of the full load that it came in or
---after, plus 1 if it is automatic or 2 if it is also long; generations below "floor" count for nothing.
---@class VerdictStore
---@field get fun(self: VerdictStore, key: string): any, integer?
---@field safe_set fun(self: VerdictStore, key: string, value: any, ttl: number?, flags: integer?): boolean, string?

---One worker's view of the lists.
---@class Verdicts
---@field store VerdictStore
---@field fixed table<string, boolean> the policy's own entries
---@field version number?
---@field floor integer
---@field client_bans boolean
---@field device_bans boolean?
---@field shapes table<integer, string[]> by address length
---@field memo table<string, { standing: Standing, ends: number }>
---@field memo_size integer

local M = {}

---@param shape string
---@return boolean
function M.is_client_ban(shape)
  return shape == CLIENT_BAN[4] or shape == CLIENT_BAN[8]
end

---@param subject string
---@return string? key that says until when the subject's client has a banned device; nil unless it is a device
function M.owner_key(subject)
  return sub(subject, 1, 1) == "d" and "D" .. sub(subject, 4, -5) or nil
end

---@param packed string the store's "shapes"
---@return table<string, boolean>
function M.shape_set(packed)
  local set = {}
  for at = 1, #packed, 3 do
    set[sub(packed, at, at + 2)] = true
  end
  return set
end

---Returns a view that is up to date: the one given, unless the lists' ranges or the policy's have changed.
---@param lists Verdicts?
---@param store VerdictStore
---@param fixed table<string, boolean>
---@return Verdicts
function M.refresh(lists, store, fixed)
  local version = store:get("version")
  if lists and lists.version == version and lists.fixed == fixed then
    return lists
  end
  lists = {
    store = store, fixed = fixed, version = version, floor = store:get("floor") or 0,
    client_bans = false, shapes = {}, memo = {}, memo_size = 0,
  }
  local in_use = M.shape_set(store:get("shapes") or "")
  for subject in pairs(fixed) do
    in_use[sub(subject, 1, 3)] = true
  end
  for shape in pairs(in_use) do
    if M.is_client_ban(shape) then
      lists.client_bans = true
    elseif M.owner_key(shape) then
      lists.device_bans = true
    else
      local length = byte(shape, 2)
      lists.shapes[length] = lists.shapes[length] or {}
      table.insert(lists.shapes[length], shape)
    end
  end
  return lists
end

---@param shape string
---@param address string
---@return string
local function subject_of(shape, address)
  local bits = byte(shape, 3)
  local whole = floor(bits / 8)
  if bits % 8 == 0 then
    return shape .. sub(address, 1, whole)
  end
  local partial = byte(address, whole + 1)
  return shape .. sub(address, 1, whole) .. char(partial - partial % 2 ^ (8 - bits % 8))
end

---@param lists Verdicts
---@param subject string
---@param now number
---@return number? ends nil unless the entry is in force
---@return boolean? automatic
---@return boolean? long
local function read(lists, subject, now)
  local ends, flags = lists.store:get(subject)
  flags = flags or 0
  if ends and ends > now and flags >= lists.floor * 4 then
    return ends, flags % 4 > 0, flags % 4 == 2
  end
  return nil
end

---@param lists Verdicts
---@param address string
---@param now number
---@return { standing: Standing, ends: number }
local function search_ranges(lists, address, now)
  local best = NONE
  for _, shape in ipairs(lists.shapes[#address]) do
    local subject = subject_of(shape, address)
    local ends = lists.fixed[subject] and math.huge or read(lists, subject, now)
    if ends then
      local standing = STANDINGS[sub(shape, 1, 1)]
      if PRECEDENCE[standing] < PRECEDENCE[best.standing] or (standing == best.standing and ends > best.ends) then
        best = { standing = standing, ends = ends }
      end
    end
  end
  if lists.memo_size >= MEMO_SIZE then
    lists.memo, lists.memo_size = {}, 0
  end
  lists.memo[address], lists.memo_size = best, lists.memo_size + 1
  return best
end

---@param lists Verdicts
---@param address string
---@param client string
---@param now number
---@return Standing
---@return number ends
---@return boolean? long
function M.standing(lists, address, client, now)
  local range = NONE
  if lists.shapes[#address] then
    range = lists.memo[address]
    if not range or range.ends <= now then
      range = search_ranges(lists, address, now)
    end
  end
  if lists.client_bans and range.standing ~= "allowed" then
    local ends, automatic, long = read(lists, CLIENT_BAN[#client] .. client, now)
    if ends and not automatic then
      return "banned", range.standing == "banned" and max(ends, range.ends) or ends
    elseif ends and range.standing == "none" then
      return "banned automatically", ends, long
    end
  end
  return range.standing, range.ends
end

---@param lists Verdicts
---@param client string
---@param now number
---@return boolean?
function M.has_banned_device(lists, client, now)
  return lists.device_bans and (lists.store:get("D" .. client) or 0) > now
end

---@param lists Verdicts
---@param client string
---@param device string
---@param now number
---@return number? ends nil unless the device is banned
---@return boolean? long
function M.device_ban(lists, client, device, now)
  local ends, _, long = read(lists, DEVICE_BAN[#client] .. client .. device, now)
  return ends, long
end

---Ends an automatic ban on this node.
---@param lists Verdicts
---@param client string
---@param device string or "" for the whole client
function M.lift(lists, client, device)
  lists.store:safe_set((device == "" and CLIENT_BAN or DEVICE_BAN)[#client] .. client .. device, nil)
end

return M
