-- Answers X-AITF-Debug, to those whom the policy allows.

local fingerprint = require("tideweir.agent.fingerprint")

local M = {}

---@param ranges table<string, boolean>
---@param address string
---@return boolean
local function in_ranges(ranges, address)
  local prefix = #address .. ":"
  for i = 0, 8 * #address - 1 do
    if ranges[prefix] then
      return true
    end
    prefix = prefix .. math.floor(address:byte(math.floor(i / 8) + 1) / 2 ^ (7 - i % 8)) % 2
  end
  return ranges[prefix] == true
end

---@param settings AgentSettings
---@param address string
---@param account Account?
---@return boolean
function M.allowed(settings, address, account)
  return (account and (settings.debug_keys[account.key] or settings.debug_scopes[account.scope]))
    or (next(settings.debug_ranges) ~= nil and in_ranges(settings.debug_ranges, address))
end

---@param ticket Ticket
function M.answer(ticket)
  local vector = {}
  for i, name in ipairs(fingerprint.DIMENSIONS) do
    vector[i] = ('"%s":%.2f'):format(name, ticket.vector[i])
  end
  ngx.header["X-AITF-Debug"] = ('{"score":%.2f,"decision":"%s","reason":"%s","waited_ms":%.0f,"vector":{%s}}')
    :format(ticket.score, ticket.decision, ticket.reason or "", ticket.waited * 1000, table.concat(vector, ","))
end

return M
