-- What the flood guard leaves on a request for the later phases. It is in a variable, since an internal redirect drops
-- ngx.ctx: the route's id, the outcome and the client, as an event starts, and then whether it is for a page.

local byte, var = string.byte, ngx.var

local YES, NO, UNKNOWN = "y", "n", "?"
local IS_PAGE = { [byte(YES)] = true, [byte(NO)] = false }

local M = {
  ---This worker's open requests for pages. While there are none, the header filter need not look at a stamp.
  open_pages = 0,
}

---@param route Route
---@param outcome Outcome
---@param client string
---@param page boolean? whether it asks for a page, if that has been found out
function M.set(route, outcome, client, page)
  var._tw = route.marks[outcome] .. client .. (page and YES or page == false and NO or UNKNOWN)
  if page then
    M.open_pages = M.open_pages + 1
  end
end

---@return string? stamp nil unless the flood guard has seen the request
---@return boolean? page
function M.get()
  local stamp = var._tw
  return stamp ~= "" and stamp or nil, IS_PAGE[byte(stamp, -1) or 0]
end

---As get, for the log phase.
---@return string? stamp
---@return boolean? page
function M.close()
  local stamp, page = M.get()
  if page then
    M.open_pages = M.open_pages - 1
  end
  return stamp, page
end

return M
