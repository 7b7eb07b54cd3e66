-- Keeps the ban and allow lists in shared memory and on disk. It follows the daemon's log; a node that is new or
-- has missed some of it also scans the full set, a page at a time, and follows the log between pages.

local cjson = require("cjson").new()
local faults = require("tideweir.edge.faults")
local kept = require("tideweir.edge.kept")
local keys = require("tideweir.edge.keys")
local link = require("tideweir.edge.sync.link")
local pace = require("tideweir.edge.pace")
local state = require("tideweir.edge.state")
local verdict_writer = require("tideweir.verdict_writer")

local PAGE, LOG_PAGE = 500, 200
local COPY = "bans"
-- The copy on disk is written anew once it has this many entries, and twice as many as the set.
local LEAST_GARBAGE = 10000
-- Looking for expired entries walks the whole dict.
local SWEEP_SECONDS = 600
-- Notes are numbers or have one length, so that they can be replaced in a full dict.
local CURSOR, NO_SCAN = "%-20s", (" "):rep(20)

local dict, shared = ngx.shared.tideweir_verdicts, ngx.shared.tideweir_state
local lists = dict --[[@as VerdictStore]]
local swept_at = 0
local went_back_to ---@type number?

local M = {}

---@param entries string[]
local function apply(entries)
  local fitted = verdict_writer.apply(lists, entries, state.now())
  if not fitted and math.abs(ngx.now() - swept_at) >= SWEEP_SECONDS then
    swept_at = ngx.now()
    fitted = dict:flush_expired() > 0 and verdict_writer.apply(lists, entries, state.now())
  end
  if not fitted then
    faults.report("tideweir_verdicts is full, so some bans are not enforced; make it larger in sizes.conf")
  end
end

---@param entries string[]
---@param keep fun(name: string, text: string)
local function take(entries, keep)
  if entries[1] then
    apply(entries)
    keep(COPY, cjson.encode(entries))
    shared:incr("bans on disk", #entries / 2)
  end
end

---@return boolean
function M.is_scanning()
  return lists:get("scan") ~= NO_SCAN
end

local function begin_scan()
  lists:safe_set("scan", CURSOR:format("new"))
end

---Starts again after a failure, because the next page might come from another server.
function M.interrupt()
  if M.is_scanning() then
    begin_scan()
  end
end

---@param position number of the log, from which on it is followed
local function skip_to(position)
  begin_scan()
  lists:safe_set("position", position)
  lists:safe_set("last entry", 0)
end

---@param entry table of the log
---@return number
local function fingerprint(entry)
  return ngx.crc32_short(entry[1] .. entry[2][1] .. entry[2][2])
end

---Reads the last entry again: after a failover, another may have taken its number.
---@param position number
---@return table[]? log the entries after it; nil if some have been missed
local function read_log(position)
  local last = lists:get("last entry")
  local from = last == 0 and position + 1 or position
  local log = link.call("xrange", keys.VERDICT_LOG, ("%.0f-0"):format(from), "+", "COUNT", LOG_PAGE)
  local joins = log[1] and tonumber(log[1][1]:match("%d+")) == from
    and (last == 0 or fingerprint(table.remove(log, 1)) == last)
  return joins and log[1] and log or nil
end

---Takes a page of the log.
---@param latest number
local function follow_log(latest)
  local position = lists:get("position")
  local log, entries = read_log(position), {}
  if not log then
    return skip_to(latest)
  end
  for i, entry in ipairs(log) do
    entries[2 * i - 1], entries[2 * i] = entry[2][1], entry[2][2]
  end
  local before = shared:get("bans on disk") or 0
  take(entries, kept.amend)
  lists:safe_set("position", position + #log)
  lists:safe_set("last entry", fingerprint(log[#log]))
  local due = not M.is_scanning() and before % LEAST_GARBAGE + #log >= LEAST_GARBAGE
  if due and before > 2 * link.call("hlen", keys.VERDICT_SET) then
    begin_scan()
  end
end

---Takes a page of the full set.
---@param epoch string
local function scan(epoch)
  local cursor = lists:get("scan"):match("%S+")
  if cursor == "new" then
    verdict_writer.begin_full_load(lists)
    kept.begin(COPY)
    shared:safe_set("bans on disk", 0)
  end
  local page = link.call("hscan", keys.VERDICT_SET, cursor == "new" and "0" or cursor, "COUNT", PAGE)
  take(page[2], kept.write)
  if page[1] ~= "0" then
    lists:safe_set("scan", CURSOR:format(page[1]))
  elseif link.call("hmget", keys.META, "epoch")[1] == epoch then
    verdict_writer.end_full_load(lists)
    kept.finish(COPY)
    lists:safe_set("scan", NO_SCAN)
  else
    begin_scan() -- it ended because Redis was emptied, which must lift no ban
  end
end

---@param epoch string
---@param latest number the position of the log's last entry
---@param seconds number after which to stop
---@return boolean done
function M.follow(epoch, latest, seconds)
  local epoch_sum = ngx.crc32_short(epoch)
  local is_new = lists:get("epoch") ~= epoch_sum
  if not is_new and lists:get("position") > latest and (went_back_to or latest) == latest then
    went_back_to = latest -- Redis has lost the newest bans; they hold here until the daemon has made them again
    return true
  elseif is_new or went_back_to then
    went_back_to = nil
    skip_to(latest)
    lists:safe_set("epoch", epoch_sum)
  end
  local began, give_way = ngx.now(), nil
  while lists:get("position") < latest or M.is_scanning() do
    if math.abs(ngx.now() - began) >= seconds then
      return false
    end
    give_way = give_way or pace.new()
    give_way()
    if lists:get("position") < latest then
      follow_log(latest)
    else
      scan(epoch)
    end
  end
  return true
end

---Loads the copy on disk, unless this is a reload. The full set replaces it once Redis answers.
function M.restore()
  if kept.is_restored(COPY) and lists:get("scan") then
    return
  end
  skip_to(0)
  lists:safe_set("epoch", -1)
  verdict_writer.begin_full_load(lists)
  kept.restore(COPY, function(lines)
    for line in lines do
      apply(cjson.decode(line))
    end
  end)
end

return M
