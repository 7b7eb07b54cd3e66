local behaviour = require("tideweir.agent.behaviour")
local fingerprint = require("tideweir.agent.fingerprint")
local hex = require("spec.hex")
local record = require("tideweir.agent.record")
local strains = require("tideweir.agent.strain")
local t = require("spec.harness")

local vectors = t.vectors("agent")

---Sends requests that each take 50 ms, with a pause after each, and returns the number of the first that queues.
local function first_queued(requests, pause, visit_of)
    local trail, now = setmetatable({}, { __index = function() return 0 end }), 1000
    for n = 1, requests do
        local visit = visit_of(n)
        behaviour.observe(trail, visit, now)
        if fingerprint.score(fingerprint.vector({}, trail, visit.bare), vectors.weights) >= 0.5 then
            return n
        end
        behaviour.waited(trail, 0.05, now + 0.05)
        now = now + 0.05 + pause
    end
    return nil
end

local function same(bare, strained)
    return function()
        return { resource = 1, endpoint = 1, bare = bare, strained = strained }
    end
end

local function by_id(bare)
    return function(n)
        return { resource = n, endpoint = 1, id = n, bare = bare }
    end
end

t.test("people who poll, page, type or open a busy page are not queued", function()
    t.equal(first_queued(500, 0.1, same(0, true)), nil)
    t.equal(first_queued(500, 0.3, same(1, true)), nil)
    t.equal(first_queued(500, 0.3, by_id(0)), nil)
    t.equal(first_queued(14, 0, function(n) return { resource = n, endpoint = n, bare = 0 } end), nil)
end)

t.test("a loop is queued within 20 requests, and within 3 while the backend is slow", function()
    t.truthy(first_queued(20, 0, same(0)))
    t.truthy(first_queued(20, 0, function(n) return { resource = n, endpoint = 1, bare = 0 } end))
    t.truthy(first_queued(12, 0, same(1)))
    t.truthy(first_queued(12, 0.3, by_id(1)))
    t.equal(first_queued(20, 0, same(1, true)), 3)
end)

t.test("a backend is strained by slow replies in a row, and not for long", function()
    local strain
    for _, served in ipairs({ 0.05, 0.05, 0.9, 0.05, 0.2 }) do
        strain = strains.note(strain, served, 10)
        t.equal(strains.holds(strain, 10), false)
    end
    t.equal(strains.holds(strains.note(strain, 0.2, 10), 11), true)
    t.equal(strains.holds(strain, 13), false)
end)

t.test("a request is packed as the daemon reads it", function()
    local ticket = vectors.ticket
    ticket.client = hex.decode(ticket.client)
    t.equal(record(ticket, vectors.served), hex.decode(vectors.record))
    t.equal(fingerprint.DIMENSIONS, vectors.dimensions)
end)
