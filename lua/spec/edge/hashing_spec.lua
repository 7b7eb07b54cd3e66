local hashing = require("tideweir.edge.hashing")
local t = require("spec.harness")

t.test("describes a request as the daemon describes a logged one", function()
    local vectors, static = t.vectors("traits"), { png = true, js = true, woff2 = true }
    t.equal(hashing.text(vectors.agent), vectors.fingerprint)
    for _, case in ipairs(vectors.cases) do
        local path, shape, query, params, ending = hashing.target(case.target, case.write)
        local asset = static[ending or ""] == true and not case.write
        t.equal({ path % 2 ^ 32, shape % 2 ^ 32, query % 2 ^ 32, params, asset },
            { case.path, case.shape, case.query, case.params, case.asset }, case.target)
    end
end)
