local Dict = require("spec.dict")
local bucket = require("tideweir.flood.bucket")
local t = require("spec.harness")

local function limit_of(rate, burst)
    return { interval = 1 / rate, window = burst / rate, bucket = "route" }
end

local function admitted(counters, limit, requests)
    local count = 0
    for _ = 1, requests do
        count = count + (bucket.take(counters, limit, "client", counters.now) and 0 or 1)
    end
    return count
end

t.test("a new client gets exactly its burst, whatever the rate", function()
    for _, rate in ipairs({ 1 / 86400, 1 / 6, 1, 7, 30, 3000 }) do
        for _, burst in ipairs({ 1, 3, 300 }) do
            t.equal(admitted(Dict.new(6e6), limit_of(rate, burst), burst + 5), burst, rate)
        end
    end
end)

t.test("the wait is the time to the next token, and refusals do not add to it", function()
    local counters, limit = Dict.new(100), limit_of(0.1, 2)
    admitted(counters, limit, 50)
    counters.now = 104
    t.near(bucket.take(counters, limit, "client", 104), 6, 1e-6)
    counters.now = 110
    t.equal(admitted(counters, limit, 5), 1)
end)

t.test("a flooder gets the burst and then the rate", function()
    local counters, limit, total = Dict.new(), limit_of(10, 20), 0
    for step = 0, 1000 do
        counters.now = 100 + step / 100
        total = total + admitted(counters, limit, 2)
    end
    t.equal(total, 120)
end)

t.test("a counter goes when its bucket is full again", function()
    local counters, limit = Dict.new(100), limit_of(1, 5)
    admitted(counters, limit, 9)
    counters.now = 104.9
    t.truthy(counters:get("routeclient"))
    counters.now = 105.01
    t.equal(counters:get("routeclient"), nil)
end)

t.test("steady traffic under a fast limit banks no credit", function()
    local counters, limit = Dict.new(), limit_of(3000, 100)
    for step = 1, 4000 do
        counters.now = 100 + step / 2000
        t.equal(admitted(counters, limit, 1), 1)
    end
    t.near(admitted(counters, limit, 3000), 100, 6)
end)

t.test("with no room for a counter, requests pass", function()
    local counters = Dict.new(100)
    counters.full = true
    t.equal(admitted(counters, limit_of(1, 1), 3), 3)
end)
