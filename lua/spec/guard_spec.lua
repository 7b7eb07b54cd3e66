local Dict = require("spec.dict")
local Lists = require("spec.lists")
local guard = require("tideweir.flood.guard")
local hex = require("spec.hex")
local outcome = require("tideweir.outcome")
local t = require("spec.harness")

local BAN, ALLOW, PROXY = "620420c0000207", "610420c0000207", "700418c00002"

-- Returns the outcomes of two requests to a route that allows one, and the second's wait.
local function twice(route, lists, address)
    local steps, counters = { { from = 0, rate = 0.5, burst = 1, bucket = "route" } }, Dict.new(100)
    route.steps, route.daily, route.ends = steps, steps, 86400
    address = address or hex.decode("c0000207")
    local node, visitor = { lists = lists:view(), counters = counters, rungs = {} }, { answer = function() end }
    local first = guard.decide(node, route, address, address, 100, 100, visitor)
    return { first, guard.decide(node, route, address, address, 100, 100, visitor) }
end

local function banned(terms, policy_subjects)
    local lists = Lists.new(100, policy_subjects)
    lists:put(BAN, terms)
    return lists
end

t.test("throttles a client that is over its limit, or in shadow mode says that it would", function()
    t.equal(twice({}, Lists.new(100)), { outcome.ALLOWED, outcome.THROTTLED, 2 })
    t.equal(twice({ shadow = true }, Lists.new(100)), { outcome.ALLOWED, outcome.WOULD_THROTTLE, 2 })
end)

t.test("a manual ban holds on every kind of route", function()
    for _, route in ipairs({ {}, { shadow = true }, { exempt = true } }) do
        t.equal(twice(route, banned("m160000")), { outcome.BANNED, outcome.BANNED, 60 })
    end
end)

t.test("an automatic ban holds only where limits are enforced", function()
    t.equal(twice({}, banned("a160000")), { outcome.BANNED_AUTOMATICALLY, outcome.BANNED_AUTOMATICALLY, 60 })
    t.equal(twice({}, banned("l160000")), { outcome.BANNED_LONG, outcome.BANNED_LONG, 60 })
    t.equal(twice({ shadow = true }, banned("a160000")), { outcome.WOULD_BAN, outcome.WOULD_BAN, 60 })
    t.equal(twice({ exempt = true }, banned("a160000")), { outcome.EXEMPT, outcome.EXEMPT })
end)

t.test("the allow list lifts bans and limits", function()
    t.equal(twice({}, banned("m", { ALLOW })), { outcome.ALLOW_LISTED, outcome.ALLOW_LISTED })
end)

t.test("a proxy, or a peer with no address, is never one client", function()
    t.equal(twice({}, banned("a160000", { PROXY })), { outcome.PROXIED, outcome.PROXIED })
    t.equal(twice({}, banned("m"), ""), { outcome.PROXIED, outcome.PROXIED })
end)
