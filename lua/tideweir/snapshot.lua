-- Turns the parts of a snapshot, as daemon/snapshot writes them, into what the guards look things up in.

local outcomes = require("tideweir.outcome")
local routes = require("tideweir.routes")

local char, floor = string.char, math.floor

---@alias Step { from: number, rate: number, burst: number, bucket: string, newcomers: number? }

---@class Route
---@field name string
---@field id integer
---@field prefix string
---@field hosts table<string?, boolean>?
---@field methods table<string, boolean>?
---@field built_in boolean?
---@field shadow boolean?
---@field exempt boolean?
---@field no_challenge boolean?
---@field llm table?
---@field agent table?
---@field fixed boolean?
---@field unscored boolean? the ladder does not apply
---@field session string? the variable that holds the application's own session
---@field delay number? seconds for which a request may wait for a token
---@field crawlers Pace? the limit of a verified crawler, unless the route keeps its own
---@field steps Step[]
---@field daily Step[]
---@field ends number
---@field limit Limit? the step that was last looked up
---@field marks table<Outcome, string> the start of an event's record: the route's id and the outcome

---@class Snapshot
---@field revision string
---@field policy integer
---@field router Router
---@field ranges table<string, boolean> verdict subjects of the policy's allow list, proxies and crawlers
---@field llm table
---@field sessions table<string, string>? the routes' sessions, by the start of an event's record
---@field device_cookie boolean
---@field behind_cdn boolean
---@field close_long_bans boolean
---@field regulars string? the filter of clients with a history, while some route is in defence
---@field keys string[] for challenges and passes; the first signs
---@field trial { salt: number, cutoff: number, router: Router }?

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
  if part.crawlers then
    part.crawlers.fleet = true
  end
  local id = part.id
  for _, outcome in pairs(outcomes) do
    part.marks[outcome] = char(id % 256, floor(id / 2 ^ 8) % 256, floor(id / 2 ^ 16) % 256, floor(id / 2 ^ 24), outcome)
  end
  return part
end

---@param part table
---@param give_way fun()?
---@return table
function M.site(part, give_way)
  local ranges = {}
  for i, subject in ipairs(part.ranges) do
    if give_way and i % 100 == 0 then
      give_way()
    end
    ranges[subject:gsub("..", from_hex)] = true
  end
  part.ranges, part.static_types = ranges, set_of(part.static_types)
  return part
end

---Lists the digests of the parts that a head names.
---@param head table
---@return string[]
function M.digests(head)
  if head.format ~= M.FORMAT then
    error("the snapshot has format " .. tostring(head.format) .. "; fetch the daemon's bundle", 0)
  end
  local digests = { head.site, head.llm, head.regulars }
  for _, digest in ipairs(head.trial and head.trial.routes or {}) do
    digests[#digests + 1] = digest
  end
  for _, digest in ipairs(head.routes) do
    digests[#digests + 1] = digest
  end
  return digests
end

---@param revision string
---@param load fun(digest: string, prepare: function?): table returns a decoded part
---@param give_way fun()? called between steps
---@return Snapshot
function M.assemble(revision, load, give_way)
  local head = load(revision)
  local site, trial = load(head.site, M.site), head.trial
  local sessions
  local function router(digests)
    local all = {}
    for i, digest in ipairs(digests) do
      all[i] = load(digest, M.route)
      if all[i].session then
        sessions = sessions or {}
        sessions[all[i].marks[0]:sub(1, 4)] = all[i].session
      end
    end
    return routes.new(all, site.static_types, give_way)
  end
  local own_router, candidate_router = router(head.routes), trial and router(trial.routes)
  return {
    revision = revision, policy = head.policy, router = own_router, ranges = site.ranges, sessions = sessions,
    device_cookie = site.device_cookie, behind_cdn = site.behind_cdn, close_long_bans = site.close_long_bans,
    llm = load(head.llm), regulars = head.regulars and load(head.regulars).filter, keys = head.keys or {},
    trial = trial and { salt = trial.salt, cutoff = trial.cutoff, router = candidate_router },
  }
end

return M
