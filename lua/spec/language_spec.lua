-- Places where gopher-lua, left to itself, disagrees with LuaJIT; daemon/luavm mends them.
local t = require("spec.harness")

t.test("an assignment reads all its values before it writes any", function()
    local a, b, list = 1, 2, {}
    a, b = b, a + b
    t.equal({ a, b }, { 2, 3 })
    a, list[a] = 7, "at the old a"
    t.equal({ a, list[2] }, { 7, "at the old a" })
    a, b = string.byte("ab", 1, 2)
    t.equal({ a, b }, { 97, 98 })
end)

t.test("a false left side of an and is assigned", function()
    local all, results = true, { false }
    all = results[1] and all
    t.equal(all, false)
end)

t.test("only ASCII letters change case", function()
    t.equal(("AZ@[É\255"):lower(), "az@[É\255")
    t.equal(string.upper("az`{é\255"), "AZ`{é\255")
end)
