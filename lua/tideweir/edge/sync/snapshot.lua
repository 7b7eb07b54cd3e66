-- Brings the snapshot into shared memory, from Redis or from this node's disk. The workers hear of one only when
-- it has been checked and loaded, so a bad one leaves the last in force, through a reload too.

local cjson = require("cjson").new()
local crypto = require("tideweir.edge.crypto")
local faults = require("tideweir.edge.faults")
local kept = require("tideweir.edge.kept")
local keys = require("tideweir.edge.keys")
local libraries = require("tideweir.edge.libraries")
local link = require("tideweir.edge.sync.link")
local pace = require("tideweir.edge.pace")
local snapshots = require("tideweir.snapshot")
local state = require("tideweir.edge.state")

local PARTS_AT_ONCE, DIGEST_LENGTH = 100, 24
local RETRY_SECONDS, SAVE_SECONDS = 2, 1
-- Left free for the node's own notes.
local SPARE_BYTES = 4096
local COPY = "snapshot"

local shared = ngx.shared.tideweir_state
local refused, refused_at, saved_at = nil, 0, 0

local M = {}

---@param revision string
---@return string[] # the digests of its head and of its parts
local function digests_of(revision)
  local digests = snapshots.digests(cjson.decode(shared:get(revision) --[[@as string]]))
  digests[#digests + 1] = revision
  return digests
end

---Deletes the parts that the snapshot in force does not use.
local function drop_unused_parts()
  local revision, needed, give_way = shared:get("revision") --[[@as string?]], {}, pace.new()
  for _, digest in ipairs(revision and digests_of(revision) or {}) do
    needed[digest] = true
    give_way()
  end
  for _, key in ipairs(shared:get_keys(0)) do
    if #key == DIGEST_LENGTH and not needed[key] then
      shared:delete(key)
    end
    give_way()
  end
end

---@param digest string
---@param part string
local function store(digest, part)
  if libraries.string.to_hex(crypto.sha256(part)):sub(1, DIGEST_LENGTH) ~= digest then
    error("its part " .. digest .. " is damaged", 0)
  elseif not shared:safe_set(digest, part) or shared:free_space() < SPARE_BYTES then
    shared:delete(digest)
    error("tideweir_state is too small for it; enlarge it in sizes.conf", 0)
  end
end

---@param digests string[]
local function fetch_missing(digests)
  local missing, give_way = {}, pace.new()
  for _, digest in ipairs(digests) do
    give_way()
    missing[#missing + 1] = not shared:ttl(digest) and digest or nil
  end
  for first = 1, #missing, PARTS_AT_ONCE do
    local last = math.min(first + PARTS_AT_ONCE - 1, #missing)
    for i, part in ipairs(link.call("hmget", keys.SNAPSHOT, unpack(missing, first, last))) do
      give_way()
      if part == ngx.null then
        error("a part of it is missing", 0)
      end
      store(missing[first + i - 1], part)
    end
  end
end

---@param revision string
local function take(revision)
  fetch_missing({ revision })
  fetch_missing(digests_of(revision))
  state.prepare(revision)
  link.keep("revision", revision)
  shared:safe_set("fetched", ngx.now())
end

---@param revision any the daemon's latest
function M.follow(revision)
  local waiting = revision == refused and math.abs(ngx.now() - refused_at) < RETRY_SECONDS
  if waiting or revision == ngx.null or revision == shared:get("revision") then
    return
  end
  local ok, err = pcall(take, revision)
  if type(err) == "table" then
    error(err)
  end
  -- A snapshot that was replaced while it was fetched is no fault.
  if not ok and link.call("hmget", keys.META, "revision")[1] == revision then
    refused, refused_at = revision, ngx.now()
    faults.report("the new snapshot is refused, so the last one stays", err)
  end
  drop_unused_parts()
end

---Writes the snapshot to disk if it has changed, with what else a start without Redis needs: the fleet's time.
function M.save()
  local revision, skew = shared:get("revision") --[[@as string?]], shared:get("skew") or 0
  local summary = cjson.encode({ revision, skew })
  if not revision or summary == shared:get("saved") or math.abs(ngx.now() - saved_at) < SAVE_SECONDS then
    return
  end
  saved_at = ngx.now()
  local digests, give_way = digests_of(revision), pace.new()
  kept.begin(COPY)
  kept.write(COPY, summary)
  for _, digest in ipairs(digests) do
    local part = shared:get(digest)
    if not part or ngx.worker.exiting() then
      return -- it has been replaced
    end
    kept.write(COPY, digest .. part)
    give_way()
  end
  if kept.finish(COPY) then
    shared:safe_set("saved", summary)
  end
end

---@param lines fun(): string?
local function load_copy(lines)
  local revision, skew = unpack(cjson.decode(lines() or ""))
  for line in lines do
    store(line:sub(1, DIGEST_LENGTH), line:sub(DIGEST_LENGTH + 1))
  end
  digests_of(revision) -- checks its format
  state.prepare(revision)
  link.keep("skew", skew)
  link.keep("revision", revision)
end

---Loads the copy on disk, unless this is a reload.
function M.restore()
  if not kept.is_restored(COPY) then
    kept.restore(COPY, load_copy)
    drop_unused_parts()
  end
end

return M
