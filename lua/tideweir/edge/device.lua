local M = {}

function M.offer_cookie() end

return M
