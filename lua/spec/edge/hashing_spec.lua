local hashing = require("tideweir.edge.hashing")
local t = require("spec.harness")

t.test("describes a request as the daemon describes a logged one", function()
    local vectors, static = t.vectors("traits"), { png = true, js = true, woff2 = true }
    t.equal(hashing.text(vectors.agent), vectors.fingerprint)
    for _, case in ipairs(vectors.cases) do
        local path, shape, query, params, ending = hashing.target(case.target, case.write)
        t.equal({ path, shape, query, params, static[ending or ""] == true and not case.write },
            { case.path, case.shape, case.query, case.params, case.asset }, case.target)
    end
end)
