local Dict = require("spec.dict")
local hex = require("spec.hex")
local rungs = require("tideweir.flood.rungs")
local t = require("spec.harness")

local function view_of(text, now)
    local view = { store = Dict.new(now) }
    rungs.apply(view.store, { "c1234", text }, now)
    return view
end

t.test("reads the daemon's terms, until they end", function()
    local vectors = t.vectors("rungs")
    for _, case in ipairs(vectors.terms) do
        local view = view_of(case.text, vectors.now)
        local terms = rungs.terms(view, "c1234", vectors.now)
        for _, name in ipairs({ "gate", "factor", "shape", "observed", "degraded", "shared", "trusted", "shadow" }) do
            t.equal(terms[name] or nil, case.terms[name], case.text .. ": " .. name)
        end
        t.equal(rungs.terms(view, "c1234", vectors.now + 180), nil)
    end
end)

t.test("names a request's signatures as the daemon does", function()
    for _, case in ipairs(t.vectors("rungs").signatures) do
        local keys = rungs.signatures(hex.decode(case.client), case.fingerprint, case)
        for i, key in ipairs(keys) do
            keys[i] = hex.encode(key)
        end
        t.equal(keys, case.keys)
    end
end)

t.test("probation outlasts a gate", function()
    local view = view_of("1om 1 0 200 400", 100)
    local function at(now)
        local terms = rungs.terms(view, "c1234", now)
        return terms and { terms.gate, terms.factor }
    end
    t.equal({ at(100), at(200), at(400) }, { { 1, 0.5 }, { 0, 0.5 } })
end)

t.test("a worker looks for signatures only while there are any", function()
    local view = view_of("1 1 0 300 0", 100)
    rungs.apply(view.store, { "p12340", "1 1 0 200 0" }, 100)
    for now, want in pairs({ [100] = { true, true }, [200] = { true, false }, [300] = { false, false } }) do
        rungs.refresh(view, now)
        t.equal({ view.any, view.signatures }, want)
    end
end)
