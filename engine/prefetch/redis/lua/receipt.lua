-- A refund redeems a receipt, and a reset invalidates all of a key's receipts.
local receipts = {}

-- define_receipt_functions must be called before any of them, as define_debt_functions must.
local function define_receipt_functions()
  if receipts.refund then return end
  define_debt_functions()

  local function least(used, fraction, other, other_fraction)
    if other < used or other == used and other_fraction < fraction then return other, other_fraction end
    return used, fraction
  end

  -- drain_since_charge returns what is left of an amount that was charged under limit. If the
  -- rate has changed since, the faster one applies.
  local function drain_since_charge(l, limit, used, fraction, elapsed)
    local whole, part = drained(used, fraction, limit, elapsed)
    if l.gain == limit.gain and l.per == limit.per then return whole, part end
    return min(whole, (drained(used, 0, l, elapsed))), 0
  end

  -- refund gives back at most the lowest backlog since the charge, as the bucket has regained the
  -- rest. That is at least the charge's cost less the refill since, and at least the backlog after
  -- the charge less the refill and the refunds since. It returns whether it gave anything, and the
  -- units that later receipts must subtract: none for the last charge, as no receipt is later.
  function bucket.refund(l, limit, cost, receipt, refunded_since)
    local elapsed = max(l.at - receipt.time, 0)
    local whole, part = drain_since_charge(l, limit, receipt.used, receipt.fraction, elapsed)
    local is_last = refunded_since == 0 and whole == l.used and part == l.fraction
    if not is_last then
      -- A new request would be admitted at the same time as a reservation behind this charge.
      if limit.algorithm == LEAKY or l.booked > l.at and bucket.held(l, l.at) > l.shape then return false end
      local own, own_part = drain_since_charge(l, limit, receipt.cost, 0, elapsed)
      whole = whole - refunded_since
      if whole < own or whole == own and part < own_part then whole, part = own, own_part end
    end

    whole, part = least(cost, 0, least(whole, part, l.used, l.fraction))
    l.used, l.fraction = l.used - whole, l.fraction - part
    if l.fraction < 0 then l.used, l.fraction = l.used - 1, l.fraction + l.per end
    return whole + part > 0, is_last and 0 or whole + min(part, 1)
  end

  function window.refund(l, limit, cost, receipt)
    local low, high, expiry = l.first, l.last, receipt.time
    while low < high do
      local middle = divide(low + high, 1, 2)
      if entry(l, middle).expiry < expiry then low = middle + 1 else high = middle end
    end
    local e = low <= l.last and entry(l, low)
    if not e or e.expiry ~= expiry or e.amount == 0 then return false end
    cost = min(cost, e.amount)
    e.amount, l.total = e.amount - cost, l.total - cost
    store(l, low, e)
    window.trim_empty_entries(l)
    if l.debt then window.reschedule(l, limit, l.debt.count, expiry ~= expiry_of(limit, l.at)) end
    return true, 0
  end

  function receipts.refund(r, limit, cost, charged, generation, refunded, time, used, fraction)
    local l, account = serves(r.current, limit) and r.current or serves(r.previous, limit) and r.previous, r.account
    if not l or generation ~= account.generation then return l, 0 end
    local receipt, life = {time = time, used = used, fraction = fraction, cost = charged}, l.kind.life(l)
    local given, counted = l.kind.refund(l, limit, cost, receipt, (account.refunded - refunded) % NEVER)
    if not given then return l, 0 end
    if counted > 0 then
      r.account = {generation = generation, refunded = (account.refunded + counted) % NEVER,
        keep_until = max(account.keep_until, r.now + life), changed = true}
    end
    r.dirty = true
    if l == r.current then r.missed = max(r.missed - cost, 0) end
    return l, cost
  end

  -- make_reset_marker returns the account that replaces a record, or nil if no receipt can still
  -- be refunded. The generation is a time, so that it does not repeat after the key has expired.
  function receipts.make_reset_marker(r, clock)
    local life = max(r.current and r.current.kind.life(r.current) or 0, r.previous and r.previous.kind.life(r.previous) or 0)
    local keep_until = max(r.now + life, r.account.keep_until)
    if keep_until <= r.now then return nil end
    local account = {generation = max(r.now, r.account.generation + 1), refunded = 0, keep_until = keep_until}
    return {c = write_account(account, ''), ttl = format_ttl(keep_until - clock)}
  end

  -- reset_key deletes first: a full Redis refuses no write of a script that has already written.
  function receipts.reset_key(key, marker)
    call('DEL', key)
    if marker then
      call('HSET', key, 'c', marker.c)
      call('PEXPIRE', key, marker.ttl)
    end
  end
end
