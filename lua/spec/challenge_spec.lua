local Dict = require("spec.dict")
local bucket = require("tideweir.flood.bucket")
local request = require("tideweir.challenge.request")
local t = require("spec.harness")
local ticket = require("tideweir.challenge.ticket")

local hashes = {
    sign = function(key, text)
        local sum = 0
        for i = 1, #key + #text do
            sum = (sum * 31 + (key .. text):byte(i)) % 1000003
        end
        return string.format("%040x", sum)
    end,
}

t.test("a ticket holds under any accepted key, on its own terms, until it expires", function()
    local issued = ticket.issue(hashes, { "old" }, "pass", "0123456789abcdef", 1800000000.5)
    t.equal(ticket.id(issued), "0123456789abcdef")
    t.equal(ticket.valid(hashes, { "new", "old" }, "pass", issued, 1799999999), true)
    t.equal(ticket.valid(hashes, { "new", "old" }, "pass", issued, 1800000000), false)
    t.equal(ticket.valid(hashes, { "new" }, "pass", issued, 0), false)
    t.equal(ticket.valid(hashes, { "old" }, "challenge", issued, 0), false)
    t.equal(ticket.valid(hashes, { "old" }, "pass", string.rep("z", 64), 0), false)
end)

t.test("takes the answer off the end of a target, and leaves a reference to this site", function()
    for target, want in pairs({
        ["/a?_tideweir=1"] = { "1", "/a" },
        ["/a?x=%2f&_tideweir=1"] = { "1", "/a?x=%2f" },
        ["?_tideweir=1"] = { "1", "/" },
        ["//b.example?_tideweir=1"] = { "1", "/.//b.example" },
        ["/\t/b.example?_tideweir=1"] = { "1", "/./\t/b.example" },
        ["/a?not_tideweir=1"] = {},
        ["/a?_tideweir=1&x"] = {},
    }) do
        t.equal({ request.answer(target) }, want, target)
    end
end)

t.test("a token that is given back never makes a bucket more than full", function()
    local counters, limit = Dict.new(100), { interval = 10, window = 10, bucket = "route" }
    t.equal(bucket.take(counters, limit, "client", 100), nil)
    for _ = 1, 3 do
        bucket.give_back(counters, limit, "client", 100)
    end
    t.equal(bucket.take(counters, limit, "client", 100), nil)
    t.equal(bucket.take(counters, limit, "client", 100), 10)
end)
