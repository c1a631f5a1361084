-- A window pays a debt in installments of at most its count, each when it first fits. The key is
-- closed until the last one, so only those that count from then on are stored as entries: one,
-- or two under the sliding counter. To a node that does not read field c they are a reservation.
--
-- l.debt is the schedule: amount is paid in installments of count, the first at due and the rest
-- about interval apart. index, opening and expiry identify the entry of the last one.

-- define_debt_functions must be called before any of them. Redis creates a script's closures on
-- every call, and these would slow a Take that needs none.
local function define_debt_functions()
  if window.owe then return end

  function bucket.owe(l, limit, cost)
    local headroom = max(limit.capacity + MAX_DEBT - l.used, 0)
    if cost >= headroom then cost, l.fraction = headroom, 0 end
    l.used = l.used + cost
    return cost
  end

  -- split_usage returns what a ledger holds within its capacity, which is its shape, and above it.
  function bucket.split_usage(l)
    local held = bucket.held(l, l.at)
    return min(held, l.shape), max(held - l.shape, 0)
  end

  local function remove_last_entry(l)
    l.total = l.total - entry(l, l.last).amount
    store(l, l.last, false)
    l.last = l.last - 1
  end

  function window.trim_empty_entries(l)
    while l.first <= l.last and entry(l, l.last).amount == 0 do remove_last_entry(l) end
  end

  -- MAX_TIME is where a schedule saturates. It leaves room for two periods below 2^53.
  local MAX_TIME = 2 ^ 53 - 2 ^ 50
  local DAY, MEAN_MONTH = 86400e6, 2629746e6
  local floor = math.floor

  local function get_interval(limit)
    if limit.algorithm == CALENDAR then return limit.per > DAY and MEAN_MONTH or DAY end
    return limit.algorithm == SLOTS and limit.gain > 0 and limit.per + limit.per / limit.gain or limit.per
  end

  -- get_due_time returns the time of the installment that is n after the one at due. Past a
  -- calendar's edges it is an upper bound: no window starts an eighth of an interval from the mean.
  local function get_due_time(limit, due, n)
    local period, edges = limit.per, limit.edges
    local time = due + n * period
    if limit.algorithm == CALENDAR then
      local interval = get_interval(limit)
      -- The first edge may be earlier than its window's start, so windows are counted from the second.
      local index = floor((due - edges[2]) / interval + 0.5) + 2 + n
      time = index < 2 and edges[2] + (index - 2) * interval or edges[index] or edges[#edges] + (index - #edges + 1 / 8) * interval
    elseif limit.algorithm == SLOTS and limit.gain > 0 and n > 0 then
      local offset = fmod(due, period)
      time = time - offset + divide_up(divide(offset, limit.gain, period) + n, period, limit.gain)
    end
    return min(time, MAX_TIME)
  end

  -- append_installments stores those of a debt's first n installments that can count after the nth.
  local function append_installments(l, limit, debt, n)
    local counted = l.fade > 0 and 2 or 1
    for i = max(n - counted, 0), n - 1 do
      local opening = get_due_time(limit, debt.due, i)
      local expiry = l.fade > 0 and opening + 2 * l.fade or get_due_time(limit, debt.due, i + 1)
      if expiry > l.at then
        local amount = min(debt.amount - i * debt.count, debt.count)
        if l.first <= l.last then expiry = max(expiry, entry(l, l.last).expiry) end
        l.last, l.total = l.last + 1, l.total + amount
        store(l, l.last, {opening = opening, expiry = expiry, amount = amount})
      end
    end
  end

  -- get_stored_installments returns a schedule's number of entries, their total, and the amount of the last.
  local function get_stored_installments(l)
    local debt = l.debt
    local last_amount = fmod(debt.amount - 1, debt.count) + 1
    if l.fade > 0 and debt.amount > debt.count then return 2, last_amount + debt.count, last_amount end
    return 1, last_amount, last_amount
  end

  -- can_reschedule is false while a reservation follows the debt, as its time has been promised.
  local function can_reschedule(l)
    if not l.debt or l.debt.index ~= l.last or l.first > l.last then return false end
    local e, _, _, last_amount = entry(l, l.last), get_stored_installments(l)
    return e.expiry == l.debt.expiry and e.amount == last_amount
  end

  -- cancel_schedule replaces a schedule by the installments that are due, and returns the unpaid amount.
  local function cancel_schedule(l, limit)
    if not can_reschedule(l) then return 0 end
    local debt = l.debt
    for _ = 1, min((get_stored_installments(l)), l.last - l.first + 1) do remove_last_entry(l) end
    window.trim_empty_entries(l)

    local total = divide_up(debt.amount, 1, debt.count)
    local paid = min(max(floor((l.at - debt.due) / debt.interval) - 1, 0), total)
    while paid < total and get_due_time(limit, debt.due, paid) <= l.at do paid = paid + 1 end
    append_installments(l, limit, debt, paid)
    return max(debt.amount - paid * debt.count, 0)
  end

  -- schedule_debt charges what fits of amount under count, behind any reservation, and schedules the rest.
  -- With whole_only it charges no partial installment, which would postpone the whole ones.
  local function schedule_debt(l, limit, count, amount, whole_only)
    l.debt = false
    local time = max(opening_of(l), l.at)
    local held
    if l.fade > 0 then -- only the window of time limits a sliding counter's installment
      local e = l.first <= l.last and entry(l, l.last)
      held = e and e.expiry - l.fade > time and e.amount or 0
    else
      held = window.held(l, time)
    end
    local fitting = min(amount, count - held)
    if whole_only and fitting < min(amount, count) then fitting = 0 end
    if fitting > 0 and window.charge(l, limit, fitting, time) then amount = amount - fitting end
    if amount == 0 then return end

    local due = l.fade > 0 and expiry_of(limit, time) - l.fade or l.at + window.wait(l, {capacity = count}, min(amount, count))
    local debt = {amount = amount, count = count, due = due, interval = get_interval(limit)}
    append_installments(l, limit, debt, divide_up(amount, 1, count))
    local e = entry(l, l.last)
    debt.index, debt.opening, debt.expiry = l.last, e.opening, e.expiry
    debt.estimated = limit.algorithm == CALENDAR and e.expiry > limit.edges[#limit.edges]
    l.debt = debt
  end

  function window.owe(l, limit, cost)
    local unpaid = cancel_schedule(l, limit)
    cost = min(cost, MAX_DEBT - unpaid)
    schedule_debt(l, limit, limit.capacity, unpaid + cost)
    return cost
  end

  -- reschedule pays what now fits of a debt under count, and reports whether l has changed.
  function window.reschedule(l, limit, count, whole_only)
    if not can_reschedule(l) then return false end
    schedule_debt(l, limit, count, cancel_schedule(l, limit), whole_only)
    return true
  end

  -- split_usage returns what a ledger holds now, and its unpaid debt. Its limit is not known, so
  -- installments are taken to be interval apart.
  function window.split_usage(l)
    local held, debt = window.held(l, l.at), l.debt
    if not debt then return held, 0 end
    local paid = max(floor((l.at - debt.due) / debt.interval) + 1, 0)
    local unpaid, _, stored = debt.amount - paid * debt.count, get_stored_installments(l)
    if unpaid <= 0 then return held, 0 end
    return max(held - stored, 0) + (paid > 0 and debt.count or 0), unpaid
  end
end
