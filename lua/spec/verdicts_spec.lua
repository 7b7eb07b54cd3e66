local Lists = require("spec.lists")
local t = require("spec.harness")

local ADDRESS = "c0000207"
local BAN, RANGE_BAN, ALLOW, PROXY = "620420c0000207", "620418c00002", "610410c000", "700418c00002"

t.test("applies the daemon's entries to their range, until they expire", function()
    local vectors = t.vectors("verdicts")
    for _, case in ipairs(vectors.cases) do
        local lists = Lists.new(vectors.now)
        lists:put(case.subject, case.terms)
        local want = case.kind == "allow" and "allowed" or case.automatic and "banned automatically" or "banned"
        local ends = case.expires > 0 and case.expires / 1000 or math.huge
        t.equal({ lists:standing(case.inside) }, { want, ends }, case.target)
        t.equal((lists:standing(case.outside)), "none", case.target)
        lists.store.now = math.min(ends, vectors.now + 1e9)
        t.equal((lists:standing(case.inside)), case.expires > 0 and "none" or want, case.target)
    end
end)

t.test("an allow entry overrides every ban while it lasts", function()
    local lists = Lists.new(100)
    lists:put(BAN, "m")
    lists:put(RANGE_BAN, "m")
    t.equal((lists:standing(ADDRESS)), "banned")
    lists:put(ALLOW, "m200000")
    t.equal((lists:standing(ADDRESS)), "allowed")
    lists.store.now = 200
    t.equal((lists:standing(ADDRESS)), "banned")
end)

t.test("only an admin can ban a proxy", function()
    local lists = Lists.new(100, { PROXY })
    lists:put(BAN, "a200000")
    t.equal((lists:standing(ADDRESS)), "proxy")
    lists:put(BAN, "m200000")
    t.equal((lists:standing(ADDRESS)), "banned")
end)

t.test("a client under two bans is told of the later end", function()
    local lists = Lists.new(100)
    lists:put(BAN, "m200000")
    lists:put(RANGE_BAN, "m900000")
    t.equal({ lists:standing(ADDRESS) }, { "banned", 900 })
end)

t.test("a range never covers the other family of addresses", function()
    local lists = Lists.new(100)
    lists:put(RANGE_BAN, "m")
    t.equal((lists:standing("c0000207000000000000000000000001")), "none")
end)

t.test("ranges are searched once for each address", function()
    local lists = Lists.new(100)
    lists:put(RANGE_BAN, "m")
    lists:put(ALLOW, "")
    lists:standing(ADDRESS)
    lists.store.reads = 0
    lists:standing(ADDRESS)
    t.equal(lists.store.reads, 1, "only the version is read")
end)
