-- How many captcha pages and recordings a client may have from one node. A page is one try, so this bounds guesses too.

local bucket = require("tideweir.flood.bucket")

---@param name string
---@param burst integer
---@param interval number seconds for each one after those
---@return Pace
local function pace(name, burst, interval)
  return { interval = interval, window = burst * interval, bucket = name .. " " }
end

-- An address has more than one browser does, so that a flooder in an office leaves some for the others.
local ADDRESS_PAGES, BROWSER_PAGES = pace("address pages", 60, 1), pace("browser pages", 10, 10)
local ADDRESS_RECORDINGS, TICKET_RECORDINGS = pace("address recordings", 10, 20), pace("ticket recordings", 3, 300)
local NODE_RECORDINGS = pace("node recordings", 50, 1 / 10)

local M = {}

---Takes a token from every bucket, or from none.
---@param counters Counters
---@param now number
---@param buckets [Pace, string][] the widest first, so that a refused client makes no new counter
---@return boolean
local function take_all(counters, now, buckets)
  for i, each in ipairs(buckets) do
    if bucket.take(counters, each[1], each[2], now) then
      for taken = 1, i - 1 do
        bucket.give_back(counters, buckets[taken][1], buckets[taken][2], now)
      end
      return false
    end
  end
  return true
end

---@param counters Counters
---@param client string
---@param browser string a digest of its User-Agent
---@param now number the clock by which counters expire
---@return boolean
function M.take_page(counters, client, browser, now)
  return take_all(counters, now, { { ADDRESS_PAGES, client }, { BROWSER_PAGES, client .. browser } })
end

---@param counters Counters
---@param client string
---@param ticket_id string
---@param now number the clock by which counters expire
---@return boolean
function M.take_recording(counters, client, ticket_id, now)
  return take_all(counters, now,
    { { NODE_RECORDINGS, "" }, { ADDRESS_RECORDINGS, client }, { TICKET_RECORDINGS, ticket_id } })
end

return M
