-- A node's copy of the captchas, as daemon/challenge/captchas.go makes them. A batch has pictures, and a recording
-- in each language. A captcha's name is its batch's id and two more characters; its value, its answer and its media.

local DIGITS, PICTURES, ID_LENGTH = 6, 32, 6
local LANGUAGES = { "en", "zh" }
-- Older batches are kept only for the pages that are still open.
local SHOWN_BATCHES = 8
-- A pool can be learned, so one answer earns only a few passes. After them, its captcha is worn out for a while.
local USES, WORN_SECONDS = 3, 600
local DRAWS = 16

---The part of a shared dict that holds captchas.
---@class CaptchaStore
---@field get fun(self: CaptchaStore, key: string): any
---@field safe_set fun(self: CaptchaStore, key: string, value: any): boolean?

---@class CaptchaUses: Counters
---@field get fun(self: CaptchaUses, key: string): number?

local M = {}

---@param list string?
---@return string[]
local function ids_in(list)
  local ids = {}
  for id in (list or ""):gmatch("%x+") do
    ids[#ids + 1] = id
  end
  return ids
end

---@param batch string
---@return string[]
local function names_in(batch)
  local names = {}
  for number = 1, PICTURES do
    names[number] = batch .. string.format("%02x", number - 1)
  end
  for _, language in ipairs(LANGUAGES) do
    names[#names + 1] = batch .. language
  end
  return names
end

---@param uses CaptchaUses
---@param name string
---@return boolean
local function worn(uses, name)
  return (uses:get("captcha " .. name) or 0) >= USES
end

---@param store CaptchaStore
---@return boolean
function M.is_empty(store)
  return not (store:get("batches") or ""):find("^%x")
end

---@param picture string
---@param language string
---@return string name
function M.recording_for(picture, language)
  return picture:sub(1, ID_LENGTH) .. language
end

---@param store CaptchaStore
---@param uses CaptchaUses
---@param name string
---@return string? media nil if the captcha is gone or worn out
function M.media(store, uses, name)
  local captcha = not worn(uses, name) and store:get(name)
  return captcha and captcha:sub(DIGITS + 1) or nil
end

---Picks a picture that is not worn out, and if it can, one whose recordings are not either.
---@param store CaptchaStore
---@param uses CaptchaUses
---@param chance number a random whole number, below 2^32
---@return string? name
---@return string? png
function M.draw(store, uses, chance)
  local batches = ids_in(store:get("batches"))
  local shown = math.min(#batches, SHOWN_BATCHES)
  for try = 1, shown > 0 and DRAWS or 0 do
    local batch = batches[(chance + try) % shown + 1]
    local name = batch .. string.format("%02x", (math.floor(chance / shown) + try) % PICTURES)
    local audible = not (worn(uses, batch .. LANGUAGES[1]) or worn(uses, batch .. LANGUAGES[2]))
    local png = (audible or try > shown) and M.media(store, uses, name)
    if png then
      return name, png
    end
  end
end

---Takes the digits of a picture, or of one of its recordings, and counts a use of that captcha.
---@param store CaptchaStore
---@param uses CaptchaUses
---@param picture string
---@param digits string
---@return boolean
function M.accepts(store, uses, picture, digits)
  for _, name in ipairs({ picture, M.recording_for(picture, LANGUAGES[1]), M.recording_for(picture, LANGUAGES[2]) }) do
    local captcha = store:get(name)
    if captcha and captcha:sub(1, DIGITS) == digits then
      return (uses:incr("captcha " .. name, 1, 0, WORN_SECONDS) or 1) <= USES
    end
  end
  return false
end

---@param store CaptchaStore
---@param batch string
local function drop(store, batch)
  for _, name in ipairs(names_in(batch)) do
    store:safe_set(name, nil)
  end
end

---Brings the copy in line with the daemon's list. Where room is short, older batches give way to newer ones.
---@param store CaptchaStore
---@param list string ids, newest first
---@param fetch fun(names: string[]): string[]? nil when they cannot be had
---@return "done"|"interrupted"|"full"
function M.follow(store, list, fetch)
  local wanted, held = ids_in(list), {}
  for _, batch in ipairs(ids_in(store:get("batches"))) do
    held[batch] = true
  end
  local function publish()
    local kept = {}
    for _, batch in ipairs(wanted) do
      kept[#kept + 1] = held[batch] and batch or nil
    end
    -- Of one length, so that it is rewritten in place, even in a full dict.
    local text = table.concat(kept, " ")
    store:safe_set("batches", text .. string.rep(" ", 255 - #text))
  end
  ---@param place integer
  ---@return boolean
  local function drop_one_older_than(place)
    for older = #wanted, place + 1, -1 do
      if held[wanted[older]] then
        held[wanted[older]] = nil
        drop(store, wanted[older])
        return true
      end
    end
    return false
  end

  publish()
  for batch in pairs(held) do
    if not list:find(batch, 1, true) then
      drop(store, batch)
    end
  end
  for place, batch in ipairs(wanted) do
    if not held[batch] then
      local names = names_in(batch)
      local captchas = fetch(names)
      if not captchas then
        return "interrupted"
      end
      for i, name in ipairs(names) do
        while not store:safe_set(name, captchas[i]) do
          if not drop_one_older_than(place) then
            drop(store, batch)
            publish()
            return "full"
          end
        end
      end
      held[batch] = true
      publish()
    end
  end
  return "done"
end

return M
