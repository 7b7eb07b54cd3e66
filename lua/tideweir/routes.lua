-- Finds the first route that takes a request, at a cost that does not grow with the number of routes.
-- The daemon has the same rule in daemon/policy/match.go; spec/vectors/routes.json pins the two together.

local byte, lower, sub = string.byte, string.lower, string.sub

local DOT = byte(".")

-- Lowering only what is compared saves making a string of the whole path.
local LOWER = {}
for code = 0, 255 do
  LOWER[code] = byte(lower(string.char(code)))
end

---A node of a radix tree over the routes' prefixes. Its children are under their first new byte.
---@class RouteNode
---@field prefix string
---@field parent RouteNode?
---@field first Candidate? the routes whose prefix starts this one, in the policy's order
---@field [integer] RouteNode

---@alias Candidate { route: Route, next: Candidate? }

---@class Router
---@field root RouteNode
---@field static Route
---@field default Route
---@field static_types table<string, boolean>
---@field uses_host boolean

local M = {}

---@param node RouteNode
---@param prefix string
---@return RouteNode
local function insert(node, prefix)
  if #prefix == #node.prefix then
    return node
  end
  local branch = byte(prefix, #node.prefix + 1)
  local child = node[branch] or { prefix = prefix }
  local shared = #node.prefix + 1
  while shared < #child.prefix and byte(child.prefix, shared + 1) == byte(prefix, shared + 1) do
    shared = shared + 1
  end
  if shared < #child.prefix then
    child = { prefix = sub(prefix, 1, shared), [byte(child.prefix, shared + 1)] = child }
  end
  node[branch] = child
  return insert(child, prefix)
end

---@param node RouteNode
---@param routes Route[]
---@param own table<RouteNode, integer[]> positions of the routes whose prefix is the node's
---@param inherited integer[]
---@param give_way fun()
local function link_candidates(node, routes, own, inherited, give_way)
  give_way()
  local positions = own[node] or {}
  for _, position in ipairs(inherited) do
    positions[#positions + 1] = position
  end
  table.sort(positions)
  for i = #positions, 1, -1 do
    node.first = { route = routes[positions[i]], next = node.first }
  end
  for branch, child in pairs(node) do
    if type(branch) == "number" then
      child.parent = node
      link_candidates(child, routes, own, positions, give_way)
    end
  end
end

---@param routes Route[] in matching order, ending with static and default
---@param static_types table<string, boolean>
---@param give_way fun()? called between steps
---@return Router
function M.new(routes, static_types, give_way)
  give_way = give_way or function() end
  local router = {
    root = { prefix = "" }, static = routes[#routes - 1], default = routes[#routes],
    static_types = static_types, uses_host = false,
  }
  local own = {}
  for position = 1, #routes - 2 do
    give_way()
    local node = insert(router.root, routes[position].prefix)
    own[node] = own[node] or {}
    table.insert(own[node], position)
    router.uses_host = router.uses_host or routes[position].hosts ~= nil
  end
  link_candidates(router.root, routes, own, {}, give_way)
  return router
end

-- These recurse because a loop would keep the access handler from compiling as one trace.

---Looks at one byte for each node, and so may go too far.
---@param node RouteNode
---@param path string
---@return RouteNode
local function descend(node, path)
  local child = node[LOWER[byte(path, #node.prefix + 1) or 0]]
  if child then
    return descend(child, path)
  end
  return node
end

---@param node RouteNode
---@param path string
---@return RouteNode node the nearest above it whose prefix starts the path
local function back_up(node, path)
  if node.parent and lower(sub(path, 1, #node.prefix)) ~= node.prefix then
    return back_up(node.parent, path)
  end
  return node
end

---@param candidate Candidate?
---@param host string?
---@param method string
---@return Route?
local function first_accepting(candidate, host, method)
  if not candidate then
    return nil
  end
  local route = candidate.route
  if (not route.methods or route.methods[method]) and (not route.hosts or route.hosts[host]) then
    return route
  end
  return first_accepting(candidate.next, host, method)
end

---@param path string
---@param length integer of the path, which a query may follow
---@return string? ending of two to five letters, in lower case
function M.ending(path, length)
  local last = length - #path - 1
  local letters = (byte(path, last - 2) == DOT and 2) or (byte(path, last - 3) == DOT and 3)
    or (byte(path, last - 4) == DOT and 4) or (byte(path, last - 5) == DOT and 5)
  return letters and lower(sub(path, length - letters + 1, length)) or nil
end

---@param router Router
---@param host string? needed only when router.uses_host
---@param method string
---@param path string Nginx's $uri
---@return Route
function M.match(router, host, method, path)
  local route = first_accepting(back_up(descend(router.root, path), path).first, host, method)
  if route then
    return route
  end
  local ending = M.ending(path, #path)
  if ending and router.static_types[ending] and (method == "GET" or method == "HEAD") then
    return router.static
  end
  return router.default
end

return M
