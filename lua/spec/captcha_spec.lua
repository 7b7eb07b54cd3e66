local Dict = require("spec.dict")
local allowance = require("tideweir.challenge.allowance")
local pool = require("tideweir.challenge.pool")
local request = require("tideweir.challenge.request")
local t = require("spec.harness")

-- Here a captcha's answer is the end of its name, and its media is the whole name.
local function fetch(names)
    local captchas = {}
    for i, name in ipairs(names) do
        captchas[i] = name:sub(3) .. name
    end
    return captchas
end

local function stocked(list)
    local store = Dict.new(0)
    t.equal(pool.follow(store, list, fetch), "done")
    return store, Dict.new(0)
end

local function size(store)
    local entries = 0
    for _ in pairs(store.entries) do
        entries = entries + 1
    end
    return entries
end

t.test("splits an answer into its ticket, its proof, and digits or a language", function()
    local ticket = string.rep("a", 64)
    t.equal(request.parts(ticket .. "b"), { ticket = ticket, proof = "b" })
    t.equal(request.parts(ticket .. "b.123"), { ticket = ticket, proof = "b", digits = "123" })
    t.equal(request.parts(ticket .. "b.zh"), { ticket = ticket, proof = "b", language = "zh" })
    t.equal(request.parts(".fr."), { ticket = "", proof = "", digits = "fr." })
end)

t.test("draws every picture of the newest eight batches, and no older one", function()
    local store, uses = stocked("000009 000008 000007 000006 000005 000004 000003 000002 000001")
    local drawn, count = {}, 0
    for chance = 0, 8 * 32 - 1 do
        local name, png = pool.draw(store, uses, chance)
        t.equal(png, name)
        t.equal(name > "000002", true)
        count, drawn[name] = count + (drawn[name] and 0 or 1), true
    end
    t.equal(count, 8 * 32)
    t.equal(pool.draw(Dict.new(0), uses, 1), nil)
end)

t.test("accepts a picture's digits or its recordings', and no others", function()
    local store, uses = stocked("aaaaaa bbbbbb")
    for digits, right in pairs({ aaaa01 = true, aaaazh = true, aaaa02 = false, bbbbzh = false, aaaa0 = false }) do
        t.equal(pool.accepts(store, uses, "aaaaaa01", digits), right, digits)
    end
end)

t.test("a learned answer earns three passes in ten minutes, and its captcha is not shown meanwhile", function()
    local store, uses = stocked("aaaaaa bbbbbb")
    local picture = pool.draw(store, uses, 7)
    for try = 1, 5 do
        t.equal(pool.accepts(store, uses, picture, picture:sub(3)), try <= 3)
    end
    t.equal(pool.draw(store, uses, 7) ~= picture, true)
    uses.now = 601
    t.equal(pool.accepts(store, uses, picture, picture:sub(3)), true)
end)

t.test("prefers a picture whose recordings are not worn out, but does without", function()
    local store, uses = stocked("aaaaaa bbbbbb")
    uses:safe_set("captcha aaaaaaen", 3)
    for chance = 0, 3 do
        t.equal(pool.draw(store, uses, chance):sub(1, 6), "bbbbbb")
    end
    uses:safe_set("captcha bbbbbbzh", 3)
    t.equal(#pool.draw(store, uses, 0), 8)
end)

t.test("follows the list, and keeps what it has when a fetch fails", function()
    local store, uses = stocked("bbbbbb aaaaaa")
    t.equal(pool.follow(store, "cccccc bbbbbb", function() end), "interrupted")
    t.equal(pool.draw(store, uses, 0):sub(1, 6), "bbbbbb")
    t.equal(size(store), 34 + 1)
    t.equal(pool.follow(store, "cccccc bbbbbb", fetch), "done")
    t.equal(size(store), 2 * 34 + 1)
end)

t.test("in a dict that is too small, the newest batches stay", function()
    local store = stocked("bbbbbb aaaaaa")
    function store.safe_set(self, key, value)
        return (value == nil or self.entries[key] ~= nil or size(self) < 80) and Dict.safe_set(self, key, value)
    end
    t.equal(pool.follow(store, "cccccc bbbbbb aaaaaa", fetch), "full")
    t.equal(store:get("batches"):match("^(.-) *$"), "cccccc bbbbbb")
    t.equal(size(store), 2 * 34 + 1)
end)

t.test("recordings are bounded for a ticket, an address and the node", function()
    local function granted(client, ticket)
        local counters, count = Dict.new(0), 0
        for i = 1, 100 do
            count = count + (allowance.take_recording(counters, client or "c" .. i, ticket or "t" .. i, 0) and 1 or 0)
        end
        return count
    end
    t.equal({ granted("c", "t"), granted("c"), granted() }, { 3, 10, 50 })
end)
