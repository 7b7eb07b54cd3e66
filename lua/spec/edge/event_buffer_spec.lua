-- Needs the FFI, so it runs on LuaJIT only.
local buffer = require("tideweir.edge.event_buffer")
local ffi = require("ffi")
local hex = require("spec.hex")
local t = require("spec.harness")

local function add(r)
    local head = ffi.string(ffi.new("uint32_t[1]", r.route), 4) .. string.char(r.outcome) .. hex.decode(r.client)
    if buffer.add(head .. "?", r.status, r.duration_ms / 1000, r.time_ms / 1000, r.fingerprint, r.cookie) then
        buffer.describe(r.marks, r.target)
    end
end

t.test("packs the records that the daemon reads", function()
    local vectors, want = t.vectors("events"), ""
    for _, r in ipairs(vectors.requests) do
        add(r)
    end
    for _, event in ipairs(vectors.events) do
        want = want .. event.record
    end
    t.equal(hex.encode(buffer.take({ png = true })), want)
    t.equal(buffer.take({ png = true }), "")
end)

t.test("past its capacity, each route's total stays exact", function()
    for i = 1, 30000 do
        add({
            route = i % 3, outcome = i % 2 * 4, client = ("%016x"):format(i), status = 200, duration_ms = 0,
            time_ms = 1000, fingerprint = i, cookie = 0, marks = 0, target = "/",
        })
    end
    local packed, totals = buffer.take({ png = true }), { [0] = 0, 0, 0 }
    local words = ffi.cast("const uint32_t *", packed) --[[@as table<integer, integer>]]
    for at = 0, #packed / 4 - 1, 14 do
        totals[words[at]] = totals[words[at]] + words[at + 4]
    end
    t.equal(totals, { [0] = 10000, 10000, 10000 })
    t.truthy(#packed < 10000 * 56)
end)
