-- This worker's open requests on agent routes, from their scoring to their end.

local activity = require("tideweir.edge.activity")
local queue = require("tideweir.edge.agent.queue")
local record = require("tideweir.agent.record")
local strains = require("tideweir.agent.strain")
local trails = require("tideweir.edge.agent.trails")

local now, var = ngx.now, ngx.var

-- A WebSocket must not keep a slot for good, and a location with a log handler that does not call ours
-- never reports the end of its requests.
local LONGEST_RUN, MOST_OPEN = 120, 50000

local by_id = {} ---@type table<string, Ticket>
local strain_of = {} ---@type table<string, Strain>
local serial = 0

local M = { open = 0 }

---Ties a ticket to the request, so that the log phase closes it however the request ends.
---@param ticket Ticket
function M.add(ticket)
  serial = serial + 1
  local id = ("%d"):format(serial)
  var.tideweir_ticket = id
  if M.open < MOST_OPEN or ticket.reason then
    by_id[id], M.open = ticket, M.open + 1
  end
end

---@param id string
---@param ticket Ticket
local function close(id, ticket)
  by_id[id], M.open = nil, M.open - 1
  local time = now()
  if ticket.decision == "left" then
    ticket.waited = time - ticket.began
  end
  if ticket.place then
    queue.leave(ticket.place)
  end
  local served = math.max(0, time - ticket.began - ticket.waited)
  if ticket.decision == "pass" then
    strain_of[ticket.route.name] = strains.note(strain_of[ticket.route.name], served, time)
  end
  if ticket.trail then
    trails.waited(ticket.trail, served, time)
  end
  activity.add_request(record(ticket, served))
end

---@param route Route
---@return boolean
function M.strained(route)
  return strains.holds(strain_of[route.name], now())
end

---Closes the ticket of the request at hand, if it has one.
---@return number? waited seconds that it spent in the queue
function M.finish()
  local id = var.tideweir_ticket
  local ticket = by_id[id]
  if not ticket then
    return nil
  end
  close(id, ticket)
  activity.flush_if_leaving()
  return ticket.waited
end

---Counts the open requests by route, and closes those that have run too long.
---@return table<string, { waiting: integer, queued_running: integer, running: integer }>
function activity.gauges()
  local gauges = {}
  for id, ticket in pairs(by_id) do
    local name, waiting = ticket.route.name, ticket.place and ticket.place.state == "waiting"
    local gauge = gauges[name] or { waiting = 0, queued_running = 0, running = 0 }
    gauges[name] = gauge
    if waiting then
      gauge.waiting = gauge.waiting + 1
    elseif now() - math.max(ticket.began + ticket.waited, ticket.place and ticket.place.ran_at or 0) > LONGEST_RUN then
      close(id, ticket)
    else
      gauge.running, gauge.queued_running = gauge.running + 1, gauge.queued_running + (ticket.place and 1 or 0)
    end
  end
  return gauges
end

return M
