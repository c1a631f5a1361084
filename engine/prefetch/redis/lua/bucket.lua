-- A bucket's ledger holds used + fraction/per tokens, and drains gain/per a microsecond.
-- booked is the latest time that anyone has been told to go at.
local bucket = {id = 1}

local function drained(used, fraction, rate, elapsed)
  local whole, part = divide(elapsed, rate.gain, rate.per)
  used, fraction = used - whole, fraction - part
  if fraction < 0 then used, fraction = used - 1, fraction + rate.per end
  if used < 0 then return 0, 0 end
  return used, fraction
end

local function time_to_drain(used, fraction, rate)
  local whole, rest = divide(used, rate.per, rate.gain)
  return min(whole + divide_up(rest + fraction, 1, rate.gain), NEVER)
end

function bucket.new(limit)
  return bucket.read(0, 0, limit.gain, limit.per, 0)
end

function bucket.read(used, fraction, gain, per, booked)
  return {kind = bucket, shape = 0, at = 0, used = used, fraction = fraction, gain = gain, per = per, booked = booked}
end

function bucket.write(l)
  return l.used, l.fraction, l.gain, l.per, l.booked
end

function bucket.advance(l, now)
  l.used, l.fraction = drained(l.used, l.fraction, l, now - l.at)
end

-- adopt takes on a limit's rate, and reports whether that is a change.
function bucket.adopt(l, limit)
  if l.gain == limit.gain and l.per == limit.per then return false end
  l.fraction, l.gain, l.per = divide_up(l.fraction, limit.per, l.per), limit.gain, limit.per
  if l.fraction == l.per then l.used, l.fraction = l.used + 1, 0 end
  return true
end

function bucket.held(l, t)
  local used, fraction = l.used, l.fraction
  if t > l.at then used, fraction = drained(used, fraction, l, t - l.at) end
  return fraction > 0 and used + 1 or used
end

function bucket.room(l, limit, t)
  return max(limit.capacity - bucket.held(l, t), 0)
end

function bucket.wait(l, limit, cost)
  local excess = l.used + cost - limit.capacity
  return excess < 0 and 0 or time_to_drain(excess, l.fraction, l)
end

function bucket.life(l)
  return time_to_drain(l.used, l.fraction, l)
end

-- charge returns a receipt: the time, and what the ledger then held.
function bucket.charge(l, _, cost, due, booking)
  l.used = l.used + cost
  if booking then l.booked = max(l.booked, due) end
  return l.at, l.used, l.fraction
end

function bucket.clear() end
