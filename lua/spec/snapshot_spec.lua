local client_hash = require("tideweir.flood.client_hash")
local hex = require("spec.hex")
local schedule = require("tideweir.flood.schedule")
local snapshots = require("tideweir.snapshot")
local t = require("spec.harness")

t.test("follows a schedule to the second, then repeats its last day without the promo", function()
    local vectors = t.vectors("snapshot")
    local route = snapshots.route(vectors.route)
    for _, case in ipairs(vectors.limits) do
        local limit = schedule.limit(route, case.at)
        t.equal(limit.interval, 1 / case.rate, case.time)
        t.equal(limit.newcomers and 1 / limit.newcomers.interval, case.newcomers, case.time)
    end
end)

t.test("hashes a client as the daemon does", function()
    for _, case in ipairs(t.vectors("snapshot").hashes) do
        t.equal(client_hash(hex.decode(case.client), case.salt), case.hash, case.client)
    end
end)

t.test("refuses a snapshot of another format", function()
    local ok, err = pcall(snapshots.digests, { format = snapshots.FORMAT + 1, routes = {} })
    t.equal(ok, false)
    t.truthy(err:find("bundle"))
end)
