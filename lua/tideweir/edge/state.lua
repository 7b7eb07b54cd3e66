-- What this worker enforces: its copy of the snapshot and its view of the lists. It reads shared memory
-- only, so a worker that starts while Redis is away has all that the last one had.

local cjson = require("cjson").new()
local libraries = require("tideweir.edge.libraries")
local pace = require("tideweir.edge.pace")
local rungs = require("tideweir.flood.rungs")
local snapshots = require("tideweir.snapshot")
local verdicts = require("tideweir.verdicts")

---@class State: Knowledge
---@field snapshot Snapshot?
---@field skew number seconds to add to this machine's clock for the fleet's
---@field off boolean the local switch has turned the flood guard off
---@field lost boolean Redis answers but has lost the daemon's data
local M = {
  skew = 0, off = false, lost = false, counters = ngx.shared.tideweir_counters --[[@as Counters]],
  rungs = { store = ngx.shared.tideweir_rungs --[[@as RungStore]], any = false, signatures = false },
}

M.LOST = "Redis holds no Tideweir data; limits and bans stay as they are, and LLM calls run on their allowances"

local loaded = {} ---@type table<string, table>
local prepared ---@type Snapshot?
local published, refreshing = nil, false

---Sums up how far a worker has got, so that the node can tell when all of them are up to date.
---@param revision any
---@param lists_version any
---@param skew any
---@return string
function M.progress(revision, lists_version, skew)
  local ladder = tostring(M.rungs.any) .. tostring(M.rungs.signatures)
  return (revision or "") .. " " .. (lists_version or "") .. " " .. (skew or 0) .. ladder
end

---Loads a snapshot from shared memory, without putting it in force. Raises an error if it is not sound.
---@param revision string
---@return Snapshot
function M.prepare(revision)
  if prepared and prepared.revision == revision then
    return prepared
  end
  local kept, give_way = {}, pace.new()
  local function load(digest, prepare)
    give_way()
    local part = loaded[digest]
    if not part then
      part = cjson.decode(ngx.shared.tideweir_state:get(digest) or error("a part is missing from tideweir_state", 0))
      part = prepare and prepare(part, give_way) or part
    end
    kept[digest] = part
    return part
  end
  local snapshot = snapshots.assemble(revision, load, give_way)
  snapshot.llm.script_sha = libraries.string.to_hex(ngx.sha1_bin(snapshot.llm.script))
  prepared, loaded = snapshot, kept
  return snapshot
end

function M.refresh()
  local shared = ngx.shared.tideweir_state
  M.skew = shared:get("skew") --[[@as number?]] or 0
  M.lost = shared:get("lost") == true
  local revision = shared:get("revision") --[[@as string?]]
  local ok, result = true, nil
  if revision and revision ~= (M.snapshot and M.snapshot.revision) and not refreshing then
    refreshing = true
    ok, result = pcall(M.prepare, revision)
    refreshing = false
    if ok then
      M.snapshot, M.known = result, result.regulars
    end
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
    error(result, 0)
  end
end

---@return number seconds by the fleet's clock
function M.now()
  return ngx.now() + M.skew
end

return M
