local clients = require("tideweir.client")
local hex = require("spec.hex")
local t = require("spec.harness")

t.test("names the same client and reference as the daemon", function()
    local vectors = t.vectors("client")
    for _, case in ipairs(vectors.cases) do
        local _, client = clients.identify(hex.decode(case.raw))
        t.equal(clients.hex(client), case.client, case.address)
        t.equal(clients.reference(client, vectors.time + 0.9), case.reference, case.address)
    end
end)

t.test("keeps the whole IPv6 address for the lists", function()
    local raw = hex.decode("20010db8000100020000000000000009")
    t.equal((clients.identify(raw)), raw)
end)

t.test("a peer on a Unix socket is no client", function()
    t.equal({ clients.identify("unix:") }, { "", "" })
    t.equal(clients.reference("", 16), "00000010-00000000")
end)
