local Lists = require("spec.lists")
local hex = require("spec.hex")
local t = require("spec.harness")
local writer = require("tideweir.verdict_writer")

local ONE, TWO, RANGE = "620420c0000201", "620420c0000202", "620418c63364"

t.test("empty terms lift an entry", function()
    local lists = Lists.new(100)
    for subject, address in pairs({ [ONE] = "c0000201", [RANGE] = "c6336401" }) do
        lists:put(subject, "m")
        t.equal((lists:standing(address)), "banned")
        lists:put(subject, "")
        t.equal((lists:standing(address)), "none")
    end
end)

t.test("an entry frees its memory soon after it expires", function()
    local lists = Lists.new(100)
    lists:put(ONE, "a200000")
    lists:put(TWO, "a1000")
    t.equal(lists.store:get(hex.decode(TWO)), nil)
    lists.store.now = 300
    t.equal(lists.store:get(hex.decode(ONE)), nil)
end)

t.test("a full load keeps the old bans until it ends, then only its own", function()
    local lists = Lists.new(100)
    lists:put(ONE, "a200000")
    lists:put(TWO, "m")
    writer.begin_full_load(lists.store)
    lists:put(TWO, "m")
    t.equal((lists:standing("c0000201")), "banned automatically")
    writer.end_full_load(lists.store)
    t.equal((lists:standing("c0000201")), "none")
    t.equal((lists:standing("c0000202")), "banned")
end)

t.test("one more banned client does not cost the workers their view", function()
    local lists = Lists.new(100)
    lists:put(ONE, "m")
    local view = lists:view()
    lists:put(TWO, "m")
    t.truthy(lists:view() == view)
end)

t.test("a full store says so, and keeps enforcing what it has", function()
    local lists = Lists.new(100)
    lists:put(ONE, "m")
    lists.store.full = true
    t.equal(lists:put(TWO, "m"), false)
    t.equal(lists:put(RANGE, "m"), false)
    t.equal((lists:standing("c0000201")), "banned")
end)
