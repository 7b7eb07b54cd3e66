-- Tells the devices at one address apart: by a cookie, or else by their headers and TLS handshake. What takes
-- work is remembered, so that the usual request only reads variables.

local crawler = require("tideweir.crawler")
local crypto = require("tideweir.edge.crypto")
local hashing = require("tideweir.edge.hashing")
local mark = require("tideweir.mark")
local state = require("tideweir.edge.state")
local ticket = require("tideweir.challenge.ticket")

local var = ngx.var

local COOKIE, TERMS, COOKIE_SECONDS = "tideweir_device", "device", 86400
local COOKIE_VARIABLE = "cookie_" .. COOKIE
-- Anyone can make up keys for these memos, and long ones.
local MEMO_BYTES, ENTRY_BYTES = 4 * 2 ^ 20, 150
local ROBOTS = { "bot", "spider", "crawl", "headless" }
local FORWARDED = { "http_x_forwarded_for", "http_x_real_ip", "http_forwarded", "http_cf_connecting_ip" }
local VALIDATORS = { "Cache-Control", "Expires", "ETag", "Last-Modified" }
local CDN_CONTROLS = { "CDN-Cache-Control", "Surrogate-Control" }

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

---@param session string? the variable that holds the application's own session
---@return number cookie 0 if there is none
---@return integer marks
function M.cookie(session)
  local text = session and var[session]
  if text then
    return math.max(hashing.text(text), 1), 0
  end
  text = var[COOKIE_VARIABLE]
  return text and (cookies[text] or learn_cookie(text)) or 0, session and mark.LOGGED_OUT or 0
end

---@param name string of a header of the reply
---@return string[]
local function values_of(name)
  local values = ngx.header[name]
  return type(values) == "table" and values or { values }
end

---@param names string[]
---@return boolean
local function has_any(names)
  for _, name in ipairs(names) do
    if ngx.header[name] then
      return true
    end
  end
  return false
end

---Says whether no shared cache may keep the reply. With no CDN in the policy, one that says nothing is made so.
---@return boolean
local function keep_private()
  local control = "," .. table.concat(values_of("Cache-Control"), ","):lower():gsub("%s", "") .. ","
  if has_any(CDN_CONTROLS) or control:find("public") or control:find("s%-maxage") then
    return false
  elseif control:find(",private,") or control:find(",no%-store,") then
    return true
  elseif state.snapshot.behind_cdn or has_any(VALIDATORS) then
    return false
  end
  ngx.header["Cache-Control"] = "private"
  return true
end

local function offer()
  local snapshot = state.snapshot
  if not (snapshot and snapshot.device_cookie and snapshot.keys[1]) or ngx.status ~= ngx.HTTP_OK or var._tw == ""
    or ngx.is_subrequest or M.cookie(nil) ~= 0 or not keep_private() then
    return
  end
  local issued = ticket.issue(crypto.hashes, snapshot.keys, TERMS, crypto.random_hex(8), state.now() + COOKIE_SECONDS)
  local others = values_of("Set-Cookie")
  others[#others + 1] = ("%s=%s; Path=/; Max-Age=%d; HttpOnly; SameSite=Lax%s")
    :format(COOKIE, issued, COOKIE_SECONDS, var.scheme == "https" and "; Secure" or "")
  ngx.header["Set-Cookie"] = others
end

---@return boolean
function M.wants_page()
  local accept = var.http_accept
  return accept ~= nil and accept:find("text/html", 1, true) ~= nil
end

---For the header filter: gives a browser that opens a page its cookie.
function M.offer_cookie()
  if M.wants_page() then
    offer()
  end
end

return M
