-- Spots the requests that claim to come from a search crawler. Only the daemon can tell whether they do.

local M = {}

---Crawlers name their home in their User-Agent, as "+http…".
---@param agent string?
---@return boolean
function M.claimed_by(agent)
  return agent ~= nil and agent:find("+http", 1, true) ~= nil
end

return M
