-- Turns the parts of a snapshot, as daemon/snapshot writes them, into what the guards look things up in.

local routes = require("tideweir.routes")

local char, floor = string.char, math.floor

---@alias Step { from: number, rate: number, burst: number, bucket: string }

---@class Route
---@field name string
---@field id integer
---@field prefix string
---@field hosts table<string?, boolean>?
---@field methods table<string, boolean>?
---@field built_in boolean?
---@field shadow boolean?
---@field exempt boolean?
---@field llm table?
---@field steps Step[]
---@field daily Step[]
---@field ends number
---@field limit Limit? the step that was last looked up
---@field marks table<Outcome, string> the start of an event's record: the route's id and the outcome

---@class Snapshot
---@field revision string
---@field policy integer
---@field router Router
---@field ranges table<string, boolean> verdict subjects of the policy's allow list and proxies
---@field llm table

local M = {}

M.FORMAT = 1

---@param list string[]?
---@return table<string, boolean>?
local function set_of(list)
  if not list then
    return nil
  end
  local set = {}
  for _, item in ipairs(list) do
    set[item] = true
  end
  return set
end

---@param digits string
---@return string
local function from_hex(digits)
  return char(tonumber(digits, 16))
end

---@param part table
---@return Route
function M.route(part)
  part.hosts, part.methods, part.marks = set_of(part.hosts), set_of(part.methods), {}
  local id = part.id
  for outcome = 0, 7 do
    part.marks[outcome] = char(id % 256, floor(id / 2 ^ 8) % 256, floor(id / 2 ^ 16) % 256, floor(id / 2 ^ 24), outcome)
  end
  return part
end

---@param part table
---@return table
function M.site(part)
  local ranges = {}
  for _, subject in ipairs(part.ranges) do
    ranges[subject:gsub("..", from_hex)] = true
  end
  return { ranges = ranges, static_types = set_of(part.static_types) }
end

---Lists the digests of the parts that a head names.
---@param head table
---@return string[]
function M.digests(head)
  if head.format ~= M.FORMAT then
    error("the snapshot has format " .. tostring(head.format) .. "; fetch the daemon's bundle", 0)
  end
  local digests = { head.site, head.llm }
  for _, digest in ipairs(head.routes) do
    digests[#digests + 1] = digest
  end
  return digests
end

---@param revision string
---@param load fun(digest: string, prepare: (fun(part: table): table)?): table returns a decoded part
---@return Snapshot
function M.assemble(revision, load)
  local head = load(revision)
  local site, all = load(head.site, M.site), {}
  for i, digest in ipairs(head.routes) do
    all[i] = load(digest, M.route)
  end
  return {
    revision = revision, policy = head.policy, router = routes.new(all, site.static_types),
    ranges = site.ranges, llm = load(head.llm),
  }
end

return M
