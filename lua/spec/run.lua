-- Runs specs on LuaJIT:  luajit lua/spec/run.lua lua/spec/*_spec.lua
local spec_folder = debug.getinfo(1, "S").source:match("^@(.*)/[^/]*$") or "."
package.path = spec_folder .. "/../?.lua;" .. spec_folder .. "/../?/init.lua;" .. package.path

local harness = require("spec.harness")

local function read_spec_file(path)
    local file = assert(io.open(spec_folder .. "/" .. path, "rb"))
    local content = file:read("*a")
    file:close()
    return content
end

-- Each file gets fresh modules, as it does on gopher-lua.
local function forget_modules()
    for name in pairs(package.loaded) do
        if name:find("^tideweir") or (name:find("^spec%.") and name ~= "spec.harness") then
            package.loaded[name] = nil
        end
    end
end

local passed, failed = 0, 0
for _, path in ipairs({ ... }) do
    forget_modules()
    for _, outcome in ipairs(harness.run(function() dofile(path) end, read_spec_file)) do
        if outcome.failure then
            failed = failed + 1
            print("FAIL " .. path .. ": " .. outcome.name .. ": " .. outcome.failure)
        else
            passed = passed + 1
        end
    end
end

print(string.format("%d passed, %d failed", passed, failed))
os.exit((failed == 0 and passed > 0) and 0 or 1)
