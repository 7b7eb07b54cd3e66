-- Stands in for an Nginx shared dict, on a clock that the spec moves. Like the real one, it counts whole
-- milliseconds, keeps an entry through its last one, and drops a value before it finds that a longer one does not fit.
local Dict = {}
Dict.__index = Dict

function Dict.new(now)
    return setmetatable({ now = now or 0, entries = {}, room = {}, full = false, reads = 0 }, Dict)
end

local function millis(seconds)
    return math.floor(seconds * 1000 + 1e-6)
end

local function live(dict, key)
    local entry = dict.entries[key]
    if entry and entry.expires and entry.expires < millis(dict.now) then
        dict.entries[key] = nil
    end
    return dict.entries[key]
end

function Dict:get(key)
    self.reads = self.reads + 1
    local entry = live(self, key) or {}
    return entry.value, entry.flags ~= 0 and entry.flags or nil
end

function Dict:expire(key, ttl)
    local entry = live(self, key)
    if entry then
        entry.expires = millis(ttl) > 0 and millis(self.now) + millis(ttl) or nil
    end
end

function Dict:safe_set(key, value, ttl, flags)
    local size = type(value) == "string" and #value or 0
    self.room[key] = self.entries[key] and self.entries[key].size or self.room[key]
    self.entries[key] = nil
    if value == nil then
        return true
    elseif self.full and size > (self.room[key] or -1) then
        return false, "no memory"
    end
    self.entries[key] = { value = value, flags = flags, size = size }
    self:expire(key, ttl or 0)
    return true
end

Dict.set = Dict.safe_set

function Dict:incr(key, by, start, ttl)
    if not live(self, key) and not (start and self:safe_set(key, start, ttl)) then
        return nil
    end
    local entry = self.entries[key]
    entry.value = entry.value + by
    return entry.value
end

return Dict
