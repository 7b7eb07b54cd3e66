-- Reads what a challenge needs to know out of a request's target and headers.

local crawler = require("tideweir.crawler")
local ticket = require("tideweir.challenge.ticket")

-- The page puts its answer last in the query.
local MARK, ANSWER = "_tideweir=", "^(.*)[?&]_tideweir=([^&]*)$"
local PAGES = { document = true, iframe = true, frame = true }
local LANGUAGES = { en = true, zh = true }

local M = {}

---@param target string the path and query, as they were sent
---@return string? answer
---@return string? clean the target without it, as a reference that cannot lead to another origin
function M.answer(target)
  if not target:find(MARK, 1, true) then
    return nil
  end
  local clean, answer = target:match(ANSWER)
  if not clean then
    return nil
  elseif clean:sub(1, 1) ~= "/" then
    clean = "/" .. clean
  end
  -- A browser takes //host and /\host for another site, and skips tabs between the two.
  return answer, clean:find("^/[/\\%c]") and "/." .. clean or clean
end

---@class Answer
---@field ticket string
---@field proof string
---@field digits string? what was typed into a captcha
---@field language string? of the recording that a captcha's page asks for

---Splits an answer: a ticket and its proof of work and, from a captcha's page, a dot and digits or a language.
---@param answer string
---@return Answer
function M.parts(answer)
  local proven, last = answer:match("^([^.]*)%.(.*)$")
  proven = proven or answer
  local language = LANGUAGES[last or ""] and last or nil
  return {
    ticket = proven:sub(1, ticket.LENGTH), proof = proven:sub(ticket.LENGTH + 1),
    language = language, digits = not language and last or nil,
  }
end

---Says whether a browser will show the reply as a page.
---@param accept string?
---@param destination string? Sec-Fetch-Dest, which browsers send over HTTPS only
---@param agent string?
---@return boolean
function M.wants_page(accept, destination, agent)
  -- Crawlers come back after a 429, but drop a page that gives 403.
  return (accept or ""):find("text/html", 1, true) ~= nil and PAGES[destination or "document"] == true
    and not crawler.claimed_by(agent)
end

return M
