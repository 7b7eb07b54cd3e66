local Dict = require("spec.dict")
local boards = require("tideweir.agent.board")
local lines = require("tideweir.agent.line")
local t = require("spec.harness")

---Two workers with one slot between them.
local function new_node()
    local node = { store = Dict.new(100), ran = {} }
    function node.store.safe_add(store, key, value, ttl)
        return not store:get(key) and store:safe_set(key, value, ttl)
    end
    for worker = 1, 2 do
        local board = boards.new(node.store, worker)
        boards.sit(board)
        node[worker] = lines.new("parse", { slots = 1, max_waiting = 100, max_wait = 60 }, board, function(place)
            node.ran[#node.ran + 1], node.running = place.caller, { node[worker], place }
        end)
    end
    return node
end

local function join(node, worker, caller, count, priority)
    local place
    for _ = 1, count do
        place = { caller = caller, priority = priority, joined = node.store.now, due = node.store.now }
        t.truthy(lines.join(node[worker], place))
    end
    return place
end

---Lets some requests run, one after another, and returns their callers.
local function serve(node, count, seconds_each)
    for _ = 1, count do
        node.store.now = node.store.now + (seconds_each or 0)
        local running = node.running or { node[1], {} }
        for _, worker in ipairs({ 1, 2 }) do
            boards.sit(node[worker].board)
            lines.renew(node[worker])
            lines.advance(node[worker], node.store.now)
        end
        if node.running == running then
            lines.leave(running[1], running[2])
            lines.advance(node[1], node.store.now)
            lines.advance(node[2], node.store.now)
        end
    end
    local order = table.concat(node.ran)
    node.ran = {}
    return order
end

t.test("callers on different workers take turns, and a newcomer does not wait behind a backlog", function()
    local node = new_node()
    join(node, 1, "a", 20)
    t.equal(serve(node, 4), "aaaa")
    join(node, 2, "b", 3)
    t.equal(serve(node, 8), "abababaa")
end)

t.test("a caller loses no turns for requests that it took back", function()
    local node = new_node()
    join(node, 1, "a", 10)
    for _ = 1, 20 do
        lines.leave(node[2], join(node, 2, "b", 1))
    end
    join(node, 2, "b", 1)
    t.equal(serve(node, 3), "aba")
end)

t.test("those with priority go first, but cannot starve the others", function()
    local node = new_node()
    join(node, 1, "p", 30, true)
    join(node, 2, "n", 5)
    t.equal(serve(node, 10, 0.125), "pppppppppp")
    t.equal(serve(node, 10, 1), "pppnppppnp")
end)

t.test("a dead worker's slot, claim and seat lapse", function()
    local node = new_node()
    join(node, 1, "a", 5)
    t.equal(serve(node, 1), "a")
    join(node, 2, "b", 1)
    for _ = 1, boards.LEASE + 1 do
        t.equal(node.ran, {})
        node.store.now = node.store.now + 1
        boards.sit(node[2].board)
        lines.advance(node[2], node.store.now)
    end
    t.equal(node.ran, { "b" })
    local successor = boards.new(node.store, 3)
    boards.sit(successor)
    t.equal(successor.seat, 1)
end)
