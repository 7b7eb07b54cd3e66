-- The ban and allow lists as one worker sees them, for specs. Subjects and addresses are in hexadecimal.
local Dict = require("spec.dict")
local clients = require("tideweir.client")
local hex = require("spec.hex")
local verdicts = require("tideweir.verdicts")
local writer = require("tideweir.verdict_writer")

local Lists = {}
Lists.__index = Lists

function Lists.new(now, policy_subjects)
    local lists = setmetatable({ store = Dict.new(now), fixed = {} }, Lists)
    for _, subject in ipairs(policy_subjects or {}) do
        lists.fixed[hex.decode(subject)] = true
    end
    writer.begin_full_load(lists.store)
    writer.end_full_load(lists.store)
    return lists
end

function Lists:put(subject, terms)
    return writer.apply(self.store, { hex.decode(subject), terms }, self.store.now)
end

function Lists:view()
    self.last_view = verdicts.refresh(self.last_view, self.store, self.fixed)
    return self.last_view
end

function Lists:standing(raw)
    local address, client = clients.identify(hex.decode(raw))
    local standing, ends = verdicts.standing(self:view(), address, client, self.store.now)
    return standing, ends
end

return Lists
