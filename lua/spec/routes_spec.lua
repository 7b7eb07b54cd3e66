local routes = require("tideweir.routes")
local t = require("spec.harness")

local function set_of(list)
    local set = list and {}
    for _, item in ipairs(list or {}) do
        set[item] = true
    end
    return set
end

local function router_of(written, static_types)
    local all = {}
    for i, r in ipairs(written) do
        all[i] = { name = r.name, prefix = r.prefix, hosts = set_of(r.hosts), methods = set_of(r.methods) }
    end
    all[#all + 1] = { name = "static" }
    all[#all + 1] = { name = "default" }
    return routes.new(all, set_of(static_types)), all
end

t.test("picks the same route as the daemon", function()
    local vectors = t.vectors("routes")
    local router = router_of(vectors.routes, vectors.static_types)
    for _, case in ipairs(vectors.cases) do
        t.equal(routes.match(router, case.host, case.method, case.path).name, case.route, case.path)
    end
end)

t.test("asks for the host only when a route names one", function()
    t.equal(router_of({ { prefix = "/a" } }, {}).uses_host, false)
    t.equal(router_of({ { prefix = "/a", hosts = { "a" } }, { prefix = "/b" } }, {}).uses_host, true)
end)

t.test("agrees with trying the routes one by one", function()
    local seed = 20270310
    local function pick(list, count)
        seed = seed * 16807 % 2147483647
        return list[seed % (count or #list) + 1]
    end
    local function path()
        local text = "/"
        for _ = 1, pick({ 0, 1, 2, 2, 3, 3, 4, 6 }) do
            text = text .. pick({ "a", "b", "/" })
        end
        return text
    end
    local function first_match(all, host, method, uri)
        for i = 1, #all - 2 do
            local r = all[i]
            local accepts = (not r.hosts or r.hosts[host]) and (not r.methods or r.methods[method])
            if accepts and uri:sub(1, #r.prefix) == r.prefix then
                return r.name
            end
        end
        return "default"
    end
    for round = 1, 100 do
        local written = {}
        for i = 1, round % 20 do
            written[i] = { name = i, prefix = path(), hosts = pick({ { "x" } }, 3), methods = pick({ { "PUT" } }, 2) }
        end
        local router, all = router_of(written, {})
        for _ = 1, 40 do
            local host, method, uri = pick({ "x", "y" }), pick({ "GET", "PUT" }), path()
            t.equal(routes.match(router, host, method, uri).name, first_match(all, host, method, uri), round .. uri)
        end
    end
end)
