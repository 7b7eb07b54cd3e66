-- The test harness. It is plain Lua 5.1, so the same specs run on gopher-lua (daemon/luavm) and LuaJIT (run.lua).
local cjson = require("cjson.safe")

local harness = {}

local tests, read_spec_file

local function show(value)
    if value == cjson.null then
        return "null"
    elseif type(value) == "string" then
        return string.format("%q", value)
    elseif type(value) == "number" and tonumber(tostring(value)) ~= value then
        -- LuaJIT prints 14 digits, which can make two different numbers look alike.
        return string.format("%.17g", value)
    end
    return tostring(value)
end

-- Describes one place where two values differ, or returns nil.
local function difference(got, want, path)
    if got == want then
        return nil
    end
    if type(got) ~= "table" or type(want) ~= "table" then
        return (path == "" and "" or "at " .. path .. ": ") .. "got " .. show(got) .. ", want " .. show(want)
    end
    for key, wanted in pairs(want) do
        local found = difference(got[key], wanted, path .. "[" .. show(key) .. "]")
        if found then
            return found
        end
    end
    for key, extra in pairs(got) do
        if want[key] == nil then
            return difference(extra, nil, path .. "[" .. show(key) .. "]")
        end
    end
    return nil
end

-- The two VMs count error()'s levels differently, but agree on debug.getinfo's.
local function fail(message, note)
    local caller = debug.getinfo(3, "Sl")
    local place = caller and caller.source:gsub("^@", "") .. ":" .. caller.currentline .. ": " or ""
    error(place .. (note ~= nil and tostring(note) .. ": " or "") .. message, 0)
end

--- Declares a test, named for the behaviour that it shows.
function harness.test(name, body)
    tests[#tests + 1] = { name = name, body = body }
end

--- Fails unless got equals want. Tables are compared by content.
function harness.equal(got, want, note)
    local found = difference(got, want, "")
    if found then
        fail(found, note)
    end
end

--- Fails on nil and false.
function harness.truthy(value, note)
    if not value then
        fail("got " .. show(value) .. ", want a true value", note)
    end
end

--- Fails unless got is a number within tolerance of want.
function harness.near(got, want, tolerance, note)
    local close = type(got) == "number" and math.abs(got - want) <= tolerance
    if not close then
        fail("got " .. show(got) .. ", want " .. show(want) .. " within " .. show(tolerance), note)
    end
end

--- Returns the decoded content of spec/vectors/NAME.json.
function harness.vectors(name)
    local file = "vectors/" .. name .. ".json"
    local decoded, err = cjson.decode(read_spec_file(file))
    if decoded == nil then
        fail(err, file)
    end
    return decoded
end

--- For runners: runs one compiled spec file and returns a list of { name, failure }, where failure is nil for a
--- test that passed. read_file returns the content of a path below spec/.
function harness.run(spec, read_file)
    tests, read_spec_file = {}, read_file
    local loaded, load_error = pcall(spec)
    if not loaded or #tests == 0 then
        return { { name = "loading", failure = loaded and "the file declares no test" or tostring(load_error) } }
    end
    local outcomes = {}
    for i, test in ipairs(tests) do
        local passed, err = pcall(test.body)
        outcomes[i] = { name = test.name, failure = not passed and tostring(err) or nil }
    end
    return outcomes
end

return harness
