-- A strict JSON decoder of our own, so that its settings and those of other Lua code in Nginx stay apart.

local decoder = require("cjson.safe").new()

local M = { MAX_DEPTH = 100, decode = decoder.decode }

decoder.decode_max_depth(M.MAX_DEPTH)
decoder.decode_invalid_numbers(false)

return M
