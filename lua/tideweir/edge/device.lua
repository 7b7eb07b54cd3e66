-- Tells the devices at one address apart: by a cookie, or else by their headers and TLS handshake. What takes
-- work is remembered, so that the usual request only reads variables.

local crawler = require("tideweir.crawler")
local crypto = require("tideweir.edge.crypto")
local hashing = require("tideweir.edge.hashing")
local mark = require("tideweir.mark")
local state = require("tideweir.edge.state")
local ticket = require("tideweir.challenge.ticket")

local find, sub, var = string.find, string.sub, ngx.var

local COOKIE_START, TERMS, COOKIE_SECONDS = "tideweir_device=", "device", 86400
-- Anyone can make up keys for these memos, and long ones.
local MEMO_BYTES, ENTRY_BYTES = 4 * 2 ^ 20, 150
local ROBOTS = { "bot", "spider", "crawl", "headless" }
local FORWARDED = { "http_x_forwarded_for", "http_x_real_ip", "http_forwarded", "http_cf_connecting_ip" }

---@alias Agent { hash: number, marks: integer }
---@alias Connection { tls: number, marks: integer, fresh: boolean }

local agents, languages, connections, cookies, memo_bytes = {}, {}, {}, {}, 0

local M = {}

---Makes room for a key.
---@param key string
local function spend(key)
  memo_bytes = memo_bytes + ENTRY_BYTES + #key
  if memo_bytes > MEMO_BYTES then
    agents, languages, connections, cookies, memo_bytes = {}, {}, {}, {}, 0
  end
end

---@param text string
---@return Agent
local function learn_agent(text)
  local marks, lower = text:find("^Mozilla/") and mark.BROWSER or 0, text:lower()
  for _, word in ipairs(ROBOTS) do
    marks = lower:find(word, 1, true) and 0 or marks
  end
  spend(text)
  agents[text] = { hash = hashing.text(text), marks = crawler.claimed_by(text) and mark.CRAWLER or marks }
  return agents[text]
end

---@param text string
---@return number
local function learn_language(text)
  spend(text)
  languages[text] = text == "" and 0 or hashing.text(text)
  return languages[text]
end

---@return integer marks DIRECT, RELAYED, or 0 for a proxy that realip trusts
function M.peer_marks()
  local peer = var.realip_remote_addr
  if peer and peer ~= var.remote_addr then
    return 0
  end
  for _, name in ipairs(FORWARDED) do
    if var[name] then
      return mark.RELAYED
    end
  end
  return mark.DIRECT
end

---Behind a proxy, the connection and its handshake are the proxy's, and say nothing.
---@param id string
---@return Connection
local function learn_connection(id)
  local marks = M.peer_marks()
  local connection, ciphers = { tls = 0, marks = marks, fresh = marks == mark.DIRECT }, var.ssl_ciphers
  if ciphers and marks == mark.DIRECT then
    -- Browsers add reserved values at random.
    connection.tls = hashing.text(var.ssl_protocol .. ciphers:gsub("0x%xa%xa:?", ""))
  end
  spend(id)
  connections[id] = connection
  return connection
end

---@param text string
---@return number id 0 unless we signed it
local function learn_cookie(text)
  local valid = ticket.valid(crypto.hashes, state.snapshot.keys, TERMS, text, state.now())
  spend(text)
  cookies[text] = valid and math.max(hashing.text(text), 1) or 0
  return cookies[text]
end

---@return Connection
function M.connection()
  local id = var.connection
  return connections[id] or learn_connection(id)
end

---@param connection Connection
---@return number fingerprint
---@return integer marks
function M.fingerprint(connection)
  local text = var.http_user_agent or ""
  local agent = agents[text] or learn_agent(text)
  if agent.marks ~= mark.BROWSER then
    return (agent.hash + connection.tls) % 2 ^ 32, agent.marks
  end
  text = var.http_accept_language or ""
  local language = languages[text] or learn_language(text)
  local marks = language == 0 and mark.BROWSER + mark.POSING or mark.BROWSER
  return (agent.hash + 31 * language + connection.tls) % 2 ^ 32, marks
end

---Nginx's $cookie_ variables take longer to find by name than this takes in all.
---@return number cookie 0 unless the request has one that we signed
function M.own_cookie()
  local header = var.http_cookie
  local _, before = find(header or "", COOKIE_START, 1, true)
  if not before then
    return 0
  end
  local text = sub(header, before + 1, (find(header, ";", before, true) or 0) - 1)
  return cookies[text] or learn_cookie(text)
end

---@return string header for Set-Cookie
function M.new_cookie()
  local ends = state.now() + COOKIE_SECONDS
  local issued = ticket.issue(crypto.hashes, state.snapshot.keys, TERMS, crypto.random_hex(8), ends)
  return ("%s%s; Path=/; Max-Age=%d; HttpOnly; SameSite=Lax%s")
    :format(COOKIE_START, issued, COOKIE_SECONDS, var.scheme == "https" and "; Secure" or "")
end

---@param session string? the variable that holds the application's own session
---@return number cookie 0 if there is none
---@return integer marks
function M.cookie(session)
  local text = session and var[session]
  if text then
    return math.max(hashing.text(text), 1), 0
  end
  return M.own_cookie(), session and mark.LOGGED_OUT or 0
end

---@return boolean
function M.wants_page()
  local accept = var.http_accept
  return accept ~= nil and accept:find("text/html", 1, true) ~= nil
end

return M
