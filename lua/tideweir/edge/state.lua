-- What this worker enforces: its copy of the snapshot and its view of the lists. It reads shared memory
-- only, so a worker that starts while Redis is away has all that the last one had.

local cjson = require("cjson")
local libraries = require("tideweir.edge.libraries")
local rungs = require("tideweir.flood.rungs")
local snapshots = require("tideweir.snapshot")
local verdicts = require("tideweir.verdicts")

local PARTS_PER_SLICE = 50

---@class State: Knowledge
---@field snapshot Snapshot?
---@field skew number seconds to add to this machine's clock for the fleet's
---@field off boolean the local switch has turned the flood guard off
---@field lost boolean Redis answers but has lost the daemon's data
local M = {
  skew = 0, off = false, lost = false, counters = ngx.shared.tideweir_counters --[[@as Counters]],
  rungs = { store = ngx.shared.tideweir_rungs --[[@as RungStore]], any = false, signatures = false },
}

local loaded = {} ---@type table<string, table>
local published

---Sums up how far a worker has got, so that the node can tell when all of them are up to date.
---@param revision any
---@param lists_version any
---@param skew any
---@return string
function M.progress(revision, lists_version, skew)
  local ladder = tostring(M.rungs.any) .. tostring(M.rungs.signatures)
  return (revision or "") .. " " .. (lists_version or "") .. " " .. (skew or 0) .. ladder
end

---@param revision string
---@param may_yield boolean
local function load_snapshot(revision, may_yield)
  local kept, decoded = {}, 0
  local function load(digest, prepare)
    local part = loaded[digest]
    if not part then
      part = cjson.decode(ngx.shared.tideweir_state:get(digest) or error("a part is missing from tideweir_state", 0))
      part = prepare and prepare(part) or part
      decoded = decoded + 1
      if may_yield and decoded % PARTS_PER_SLICE == 0 then
        ngx.sleep(0.001)
      end
    end
    kept[digest] = part
    return part
  end
  local snapshot = snapshots.assemble(revision, load)
  snapshot.llm.script_sha = libraries.string.to_hex(ngx.sha1_bin(snapshot.llm.script))
  M.snapshot, M.known, loaded = snapshot, snapshot.regulars, kept
end

---@param may_yield boolean
function M.refresh(may_yield)
  local shared = ngx.shared.tideweir_state
  M.skew = shared:get("skew") --[[@as number?]] or 0
  M.lost = shared:get("lost") == true
  local revision = shared:get("revision") --[[@as string?]]
  local ok, err = true, nil
  if revision and revision ~= (M.snapshot and M.snapshot.revision) then
    ok, err = pcall(load_snapshot, revision, may_yield)
  end
  if M.snapshot then
    M.lists = verdicts.refresh(M.lists, ngx.shared.tideweir_verdicts --[[@as VerdictStore]], M.snapshot.ranges)
  end
  rungs.refresh(M.rungs, M.now())
  local progress = M.progress(M.snapshot and M.snapshot.revision, M.lists and M.lists.version, M.skew)
  if progress ~= published then
    published = progress
    shared:safe_set("worker " .. ngx.worker.id(), progress)
  end
  -- A snapshot that was replaced while it loaded is no fault: the next tick takes the new one.
  if not ok and shared:get("revision") == revision then
    error(err, 0)
  end
end

---@return number seconds by the fleet's clock
function M.now()
  return ngx.now() + M.skew
end

return M
