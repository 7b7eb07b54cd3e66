-- Stands where lua/tideweir/edge does in Nginx: hands the decision code its snapshot, lists and counters.

local guard = require("tideweir.flood.guard")
local snapshots = require("tideweir.snapshot")
local verdict_writer = require("tideweir.verdict_writer")
local verdicts = require("tideweir.verdicts")

local counters = ... ---@type Counters

local values, all_flags = {}, {}

---@type VerdictStore
local store = {
  get = function(_, key)
    return values[key], all_flags[key]
  end,
  safe_set = function(_, key, value, _, flags)
    values[key], all_flags[key] = value, flags
    return true
  end,
}

local loaded, routes = {}, {}
local snapshot ---@type Snapshot
local lists ---@type Verdicts

-- A log shows no cookie and no answer, so nobody in a replay solves a challenge.
local method, path = "", ""

local function nothing()
  return nil
end

---@type Visitor
local visitor = {
  pass = nothing,
  answer = nothing,
  can_solve = function()
    return method == "GET" and not snapshot.router.static_types[path:lower():match("%.(%w+)$") or ""]
  end,
}

local M = {}

---@param revision string
---@param fetch fun(digest: string): table
function M.load(revision, fetch)
  local kept = {}
  local function load(digest, prepare)
    kept[digest] = kept[digest] or loaded[digest] or (prepare and prepare(fetch(digest)) or fetch(digest))
    return kept[digest]
  end
  snapshot = snapshots.assemble(revision, load)
  loaded = kept
  for i, digest in ipairs(kept[revision].routes) do
    routes[i] = kept[digest]
  end
  lists = verdicts.refresh(lists, store, snapshot.ranges)
end

---@param subject string
---@param terms string
---@param now number
function M.verdict(subject, terms, now)
  verdict_writer.apply(store, { subject, terms }, now)
  lists = verdicts.refresh(lists, store, snapshot.ranges)
end

---@param route integer
---@param address string
---@param client string
---@param now number
---@param counter_time number
---@param request_method string
---@param request_path string
---@return Outcome
function M.decide(route, address, client, now, counter_time, request_method, request_path)
  method, path = request_method, request_path
  return (guard.decide(lists, counters, routes[route], address, client, now, counter_time, snapshot.regulars, visitor))
end

return M
