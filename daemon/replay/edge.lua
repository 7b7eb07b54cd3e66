-- Stands where lua/tideweir/edge does in Nginx: hands the decision code its snapshot, lists and counters.

local guard = require("tideweir.flood.guard")
local rungs = require("tideweir.flood.rungs")
local snapshots = require("tideweir.snapshot")
local verdict_writer = require("tideweir.verdict_writer")
local verdicts = require("tideweir.verdicts")

---@type Counters, table
local counters, request = ...

---@return table
local function new_store()
  local values, all_flags = {}, {}
  local function set(_, key, value, _, flags)
    values[key], all_flags[key] = value, flags
    return true
  end
  return {
    set = set, safe_set = set,
    get = function(_, key)
      return values[key], all_flags[key]
    end,
  }
end

local store, loaded, routes = new_store(), {}, {}
local snapshot ---@type Snapshot
local node = { counters = counters, rungs = { store = new_store(), any = false, signatures = false } }

-- A log shows no cookie and no answer, so nobody in a replay solves a challenge.
local function nothing()
  return nil
end

---@type Visitor
local visitor = {
  pass = nothing, answer = nothing, can_solve = request.is_page, device = request.device,
  has_captchas = function()
    return true
  end,
  target = function()
    local shape, params, query, referred, asset = request.target()
    return { shape = shape, params = params, query = query, referred = referred, asset = asset }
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
  node.lists, node.known = verdicts.refresh(node.lists, store, snapshot.ranges), snapshot.regulars
end

---@param subject string
---@param terms string
---@param now number
function M.verdict(subject, terms, now)
  verdict_writer.apply(store, { subject, terms }, now)
  node.lists = verdicts.refresh(node.lists, store, snapshot.ranges)
end

---@param entries string[]
---@param now number
function M.rungs(entries, now)
  rungs.apply(node.rungs.store, entries, now)
  rungs.refresh(node.rungs, now)
end

---@param route integer
---@param address string
---@param client string
---@param now number
---@param counter_time number
---@return Outcome
function M.decide(route, address, client, now, counter_time)
  return (guard.decide(node, routes[route], address, client, now, counter_time, visitor))
end

return M
