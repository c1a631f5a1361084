-- A window's ledger is entries first to last, which hold total between them. An entry is
-- an amount that counts until its expiry, and closes the key to others until its opening.
-- Under the sliding counter it counts less and less over the last fade of that time.
local window = {id = 2}

-- Past this many entries, charges share them, so that no call has much to walk.
local MANY = 4096

function window.new(limit, key, other)
  local side = other and other.side == 0 and 1 or 0
  return window.read(0, 1, 0, limit.algorithm == COUNTER and limit.per or 0, side, key)
end

function window.read(total, first, last, fade, side, key)
  return {kind = window, shape = 0, at = 0, total = total, first = first, last = last, fade = fade, side = side,
    key = key, entries = {}, changed = false, debt = false}
end

function window.write(l)
  return l.total, l.first, l.last, l.fade, l.side
end

local function field_of(l, i)
  return string.format(l.side == 0 and 'x%d' or 'y%d', i)
end

local function entry(l, i)
  if not l.entries[i] then
    local stored = call('HGET', l.key, field_of(l, i)) or error('an entry is missing', 0)
    local opening, expiry, amount = unpack_from('<ddd', stored)
    l.entries[i] = {opening = opening, expiry = expiry, amount = amount}
  end
  return l.entries[i]
end

-- store notes that an entry is to be written or, if it is false, deleted.
local function store(l, i, e)
  l.entries[i], l.changed = e, l.changed or {}
  l.changed[field_of(l, i)] = e and pack('<ddd', e.opening, e.expiry, e.amount)
end

-- expiry_of returns when a charge at a time stops counting, or nil past a calendar's edges.
local function expiry_of(limit, t)
  local period = limit.per
  if limit.algorithm == LOG then return t + period end
  if limit.algorithm == CALENDAR then
    for i = 2, #limit.edges do
      if limit.edges[i - 1] <= t and t < limit.edges[i] then return limit.edges[i] end
    end
    return nil
  end
  local into = t % period
  if limit.algorithm == COUNTER then return t - into + 2 * period end
  if limit.gain == 0 then return t - into + period end
  local _, into_slot = divide(into, limit.gain, period)
  return t + period + divide_up(period - into_slot, 1, limit.gain)
end

function window.advance(l, now)
  while l.first <= l.last and entry(l, l.first).expiry <= now do
    l.total = l.total - entry(l, l.first).amount
    store(l, l.first, false)
    l.first = l.first + 1
  end
end

function window.adopt(l, limit)
  if limit.algorithm == CALENDAR and not expiry_of(limit, l.at) then
    error('the clocks of this node and the server are more than a calendar window apart: set them right', 0)
  end
  local debt = l.debt
  if not debt then return false end
  local has_exact_edges = debt.estimated and debt.opening < limit.edges[#limit.edges]
  return (debt.count ~= limit.capacity or has_exact_edges) and window.reschedule(l, limit, limit.capacity)
end

function window.held(l, t)
  local held = l.total
  for i = l.first, l.last do
    local e = entry(l, i)
    if e.expiry - l.fade > t then break end
    held = held - e.amount + divide_up(e.amount, max(e.expiry - t, 0), max(l.fade, 1))
  end
  return held
end

local function opening_of(l)
  return l.first <= l.last and entry(l, l.last).opening or 0
end

function window.room(l, limit, t)
  return opening_of(l) > t and 0 or max(limit.capacity - window.held(l, t), 0)
end

function window.wait(l, limit, cost)
  local due, room = max(opening_of(l), l.at), limit.capacity - cost - l.total
  for i = l.first, l.last do
    if room >= 0 then break end
    local e = entry(l, i)
    room = room + e.amount
    due = max(due, room > 0 and e.expiry - divide(room, l.fade, e.amount) or e.expiry)
  end
  return due - l.at
end

function window.life(l)
  return l.first <= l.last and entry(l, l.last).expiry - l.at or 0
end

-- charge returns a receipt, which is its entry's expiry, or nil if it is too far ahead.
function window.charge(l, limit, cost, due)
  local expiry = expiry_of(limit, due)
  if not expiry then return nil end
  local opening = limit.algorithm == COUNTER and expiry - 2 * l.fade or due
  if l.last - l.first + 1 >= MANY and l.fade == 0 then
    local step = divide_up(limit.per, 1, MANY)
    expiry = divide_up(expiry, 1, step) * step
  end
  local e = l.first <= l.last and entry(l, l.last)
  if not e or e.expiry < expiry then
    e, l.last = {opening = 0, expiry = expiry, amount = 0}, l.last + 1
  end
  e.opening, e.amount, l.total = max(e.opening, opening), e.amount + cost, l.total + cost
  store(l, l.last, e)
  return e.expiry, 0, 0
end

function window.clear(l)
  for i = l.first, l.last do store(l, i, false) end
end
