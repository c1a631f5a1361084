-- ARGV[1] has a request for each of KEYS, and the rest of ARGV are the limits that they name.
-- The result is a reply for each, and then the message of the last that failed. wire.go has
-- the other end.

local TAKE, PEEK, REFUND, OWE, RESET = 0, 1, 2, 3, 4
local REQUEST, REQUEST_BYTES, REPLY = '<BHddddddd', 59, '<Bdddddddddd'
-- Ten years, so that the time of a booking stays exact.
local FURTHEST = 3660 * 86400e6

local limits = {}
for i = 2, #ARGV do
  local algorithm, shape, capacity, gain, per, rest = unpack_from('<Bdddd', ARGV[i])
  local edges = {}
  while rest <= #ARGV[i] do edges[#edges + 1], rest = unpack_from('<d', ARGV[i], rest) end
  limits[i - 1] = {algorithm = algorithm, shape = shape, capacity = capacity, gain = gain, per = per, edges = edges}
end

-- weigh returns how long a cost is denied for, or else 0 and its delay.
local function weigh(l, limit, cost, patience)
  local wait = l.kind.wait(l, limit, cost)
  if limit.algorithm ~= LEAKY then
    if wait <= min(patience, FURTHEST) then return 0, wait end
  elseif wait == 0 and cost > 0 then
    local delay = bucket.life(l)
    if delay <= patience then return 0, delay end
    wait = delay - patience
  end
  return wait, 0
end

-- decide writes nothing. It returns the reply, and the changes to save if there are any.
local function decide(key, stored, clock, request)
  local verb, place, cost, patience, more, parts, a, b, c = unpack_from(REQUEST, request)
  local r, limit = load(key, stored, clock), limits[place]
  local l, granted, wait, delay = nil, 0, 0, 0
  if verb == REFUND then
    define_receipt_functions()
    l, granted = receipts.refund(r, limit, select(3, unpack_from(REQUEST, request)))
  elseif verb == RESET then
    define_receipt_functions()
    return pack(REPLY, 0, 0, limit.capacity, 0, 0, 0, 0, 0, 0, 0, 0), receipts.make_reset_marker(r, clock)
  else
    turn_to(r, limit)
    l = r.current
    if verb ~= OWE then
      wait, delay = weigh(l, limit, cost, patience)
    elseif cost > 0 then
      define_debt_functions()
      granted, r.dirty = l.kind.owe(l, limit, cost), true
    end
    if verb == TAKE and wait == 0 and cost > 0 then
      granted = cost
      if more > 0 and delay == 0 then
        granted = cost * (1 + min(more, (divide(divide(l.kind.room(l, limit, r.now) - cost, 1, parts), 1, cost))))
      end
      a, b, c = l.kind.charge(l, limit, granted, r.now + delay, delay > 0)
      if not a then granted, wait, delay, a, b, c = 0, delay, 0, 0, 0, 0 end
    end
    r.missed, r.dirty = min(r.missed + granted, NEVER), r.dirty or granted > 0
  end

  local remaining, reset, behind = limit.capacity, 0, r.now - clock
  if l then remaining, reset = l.kind.room(l, limit, r.now), l.kind.life(l) end
  local life = (l == r.current or not r.current) and reset or r.current.kind.life(r.current)
  if behind > 0 then
    wait, reset, delay = wait > 0 and wait + behind or 0, reset > 0 and reset + behind or 0, delay > 0 and delay + behind or 0
  end
  return pack(REPLY, 0, granted, remaining, wait, reset, delay, a, b, c, r.account.generation, r.account.refunded),
    r.dirty and changes_of(r, life + behind, clock)
end

local time = redis.call('TIME')
local clock = time[1] * 1e6 + time[2]

-- Most keys are new, and all new keys answer one request alike.
local last_request, last_reply, last_changes

local function answer(key, request)
  local stored = call('HMGET', key, 'a', 'b', 'c')
  if stored[1] or stored[3] then return decide(key, stored, clock, request) end
  if request ~= last_request then
    last_reply, last_changes = decide(key, stored, clock, request)
    last_request = request
  end
  return last_reply, last_changes
end

local replies, message, sub = {}, '', string.sub
for i = 1, #KEYS do
  local key, request = KEYS[i], sub(ARGV[1], (i - 1) * REQUEST_BYTES + 1, i * REQUEST_BYTES)
  -- A key that cannot be read fails alone. A write that is refused fails them all, so that the
  -- client sees READONLY and looks for the new master.
  local ok, reply, changes = pcall(answer, key, request)
  if not ok then
    reply, message = pack(REPLY, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0), key .. ': ' .. tostring(type(reply) == 'table' and reply.err or reply)
  elseif string.byte(request) == RESET then
    receipts.reset_key(key, changes)
  elseif changes then
    save(key, changes)
  end
  replies[i] = reply
end
return table.concat(replies) .. message
