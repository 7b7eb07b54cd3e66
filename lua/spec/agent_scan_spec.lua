local scan = require("tideweir.agent.scan")
local t = require("spec.harness")

local settings = { batch_modes = { batch_process = true }, fields = { confidence = { metadata = "confidence" } } }
for name, kind in pairs({
    hops = "depth", mode = "mode", interactive = "interactive", window = "context", strategy = "retry_strategy",
    retries = "max_retries", call = "tool_call_id", ["function"] = "function", source = "source", id = "id",
    messages = "history", role = "role",
}) do
    settings.fields[name] = { [""] = kind }
end

settings.fields.source.metadata = "named_source"

---A function that is null declares nothing, but makes the body be read with its nesting.
local function check(cases)
    for text, declared in pairs(cases) do
        t.equal(scan(text, settings), declared, text)
        t.equal(scan(text .. '{"function":null}', settings), declared, text)
    end
end

t.test("each kind of field is read at any nesting, and the largest number stands", function()
    check({
        ['{"hops":2,"a":[{"hops" : 7.5 },{"hops":"3"}],"hops":1}'] = { depth = 7.5 },
        ['\n[{"mode":"Batch_Process"}]'] = { batch = true },
        ['{"interactive":false,"window":8000,"retries":4}'] = { batch = true, context = 8000, retries = 4 },
        ['{"strategy":{"kind":"exponential"},"id":"doc-17","a":{"id":3}}'] = { retry_strategy = true, id = 17 },
        ['{"metadata":{"confidence":0.9,"source":"planner"}}'] = { confidence = true, machine_source = true },
        ['{"metadata":[{"confidence":1}],"source":"llm_generated"}'] = { confidence = true, machine_source = true },
        ['{"function":"parse","a":{"call":42}}'] = { tool_call = true, tool_call_id = "42" },
        ['{"h\\u006fps":4,"mode":"batch\\u005Fprocess"}'] = { depth = 4, batch = true },
    })
end)

t.test("values that declare nothing are no signal", function()
    check({
        ['{"hops":-3,"window":null,"retries":{"type":"integer"},"mode":"chat","interactive":true}'] = {},
        ['{"strategy":"none","call":"","function":{ },"confidence":0.9,"source":"email"}'] = {},
        ['{"call":null,"function":"Head of sales","strategy":false,"id":"5f1c0a92"}'] = {},
    })
end)

t.test("the same words in a user's text are no signal", function()
    check({
        ['{"text":"{\\"hops\\":9,\\"a\\":\\"b\\",\\"mode\\":\\"batch_process\\"}"}'] = {},
        ['{"tags":["hops","function"],"name":"hops"}'] = {},
        ['{"path":"C:\\\\","hops":3}'] = { depth = 3 },
        ['"hops":9'] = {},
        ['{"my \\"hops":9,"a":"\\u0068ops","b":"hops : 9"}'] = {},
    })
end)

t.test("a tool call in a history is no signal, and one beside it is", function()
    check({
        ['{"messages":[{"call":"old"}],"call":"new"}'] = { tool_call = true, tool_call_id = "new" },
        ['{"turns":[{"calls":[{"function":{"name":"f"}}],"role":"assistant"},{"call":"old","role":"tool"}]}'] = {},
        ['{"role":"tool","call":"c"}'] = { tool_call = true, tool_call_id = "c" },
        ['{"messages":"none","next":{"call":"c"}}'] = { tool_call = true, tool_call_id = "c" },
        ['{"messages":[{"hops":5}]}'] = { depth = 5 },
    })
end)

t.test("a body that is cut off, unbalanced or very deep gives what it has", function()
    local whole = '{"a":[1,"x\\"",{"call":"c"}],"hops":4,"mode":"batch_process"}'
    for length = 0, #whole do
        t.equal(scan(whole:sub(1, length), settings).depth, length >= whole:find("4") and 4 or nil, length)
    end
    t.equal(scan('{}}}]]{"hops":4}', settings), { depth = 4 })
    t.equal(scan(("["):rep(3000) .. '{"call":"c"}' .. ("]"):rep(3000), settings).tool_call_id, "c")
end)
