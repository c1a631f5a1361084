-- A record is one Redis key: a hash whose field a is the ledger of the limit last asked for,
-- and whose field b is that of the limit before, if it still holds anything. missed is what
-- has been charged to a since b was. Field c is the account, which most keys do not have:
-- what invalidates or bounds receipts, and the windows' debts. docs/redis.md has the layout.

local VERSION = 1
local LEDGER = '<BBddddddd'
local ACCOUNT, DEBT = '<ddd', '<ddddddddB'
-- An account's generation changes with each reset. refunded is the units that buckets have been
-- given back, modulo NEVER. Some receipt may depend on them until keep_until.
local NO_ACCOUNT = {generation = 0, refunded = 0, keep_until = 0, changed = false}
local KINDS = {bucket, window}
-- A key outlives its usage by this many milliseconds, as expiry goes by another reading of the clock.
local TTL_SLACK = 1000

local function read_ledger(key, stored)
  if string.byte(stored) ~= VERSION then
    error('its layout is version ' .. tostring(string.byte(stored)) .. ', and this release reads ' .. VERSION .. ': upgrade weir', 0)
  end
  local _, kind, shape, at, a, b, c, d, e, rest = unpack_from(LEDGER, stored)
  local l = KINDS[kind].read(a, b, c, d, e, key)
  l.shape, l.at = shape, at
  return l, rest
end

local function write_ledger(l)
  return pack(LEDGER, VERSION, l.kind.id, l.shape, l.at, l.kind.write(l))
end

local function advance(l, now)
  l.kind.advance(l, now)
  l.at = now
end

local function drop_previous(r)
  if r.previous then
    r.previous.kind.clear(r.previous)
    r.dropped, r.previous, r.dirty = r.previous, false, true
  end
end

-- read_account also gives each debt to the ledger of its shape, unless it has been paid.
local function read_account(r, stored)
  local generation, refunded, keep_until, offset = unpack_from(ACCOUNT, stored)
  r.account = {generation = generation, refunded = refunded, keep_until = keep_until, changed = offset <= #stored}
  while offset <= #stored do
    define_debt_functions()
    local debt, shape, estimated = {}, nil, nil
    shape, debt.amount, debt.count, debt.due, debt.interval, debt.index, debt.opening, debt.expiry, estimated, offset =
      unpack_from(DEBT, stored, offset)
    debt.estimated = estimated == 1
    local l = r.current and r.current.shape == shape and r.current or r.previous
    if l and l.shape == shape and l.kind == window and r.now < (debt.estimated and debt.expiry or debt.opening) then l.debt = debt end
  end
end

local function write_debt(l)
  local debt = l and l.debt
  if not debt then return '' end
  return pack(DEBT, l.shape, debt.amount, debt.count, debt.due, debt.interval, debt.index, debt.opening, debt.expiry, debt.estimated and 1 or 0)
end

-- write_account returns field c, or false if the key needs none.
local function write_account(account, debts)
  if account.keep_until == 0 and debts == '' then return false end
  return pack(ACCOUNT, account.generation, account.refunded, account.keep_until) .. debts
end

-- load brings a record up to the clock. If that has gone back, its time stands still.
local function load(key, stored, clock)
  local r = {key = key, now = clock, current = false, previous = false, dropped = false, missed = 0, dirty = false, account = NO_ACCOUNT}
  if stored[1] then
    r.current = read_ledger(key, stored[1])
    r.now = max(clock, r.current.at)
    advance(r.current, r.now)
    r.dirty = r.current.changed
  end
  if stored[1] and stored[2] then
    local previous, rest = read_ledger(key, stored[2])
    r.previous, r.missed = previous, unpack_from('<d', stored[2], rest)
    advance(previous, r.now)
    if previous.kind.life(previous) == 0 then drop_previous(r) end
  end
  if stored[3] then read_account(r, stored[3]) end
  return r
end

local function kind_of(limit)
  return limit.algorithm <= LEAKY and bucket or window
end

local function serves(l, limit)
  return l and l.shape == limit.shape and l.kind == kind_of(limit)
end

-- turn_to makes a limit's ledger the current one, and charges it what it has missed.
local function turn_to(r, limit)
  local old, missed = r.current, NEVER
  if serves(old, limit) then
    r.dirty = old.kind.adopt(old, limit) or r.dirty
    return
  end
  local kind = kind_of(limit)
  if serves(r.previous, limit) then
    r.current, missed = r.previous, r.missed
  else
    drop_previous(r)
    r.current = kind.new(limit, r.key, old)
    r.current.shape, r.current.at = limit.shape, r.now
  end
  kind.adopt(r.current, limit)
  if old then
    define_debt_functions()
    local held, debt = old.kind.split_usage(old)
    debt = min(debt, missed)
    missed = min(min(missed - debt, held), kind.room(r.current, limit, r.now))
    if missed > 0 then kind.charge(r.current, limit, missed, r.now) end
    if debt > 0 then kind.owe(r.current, limit, debt) end
    r.previous, r.missed, r.dirty = old, 0, true
  end
end

local NONE = {}

local function merge_changes(fields, l)
  if l and l.changed then
    if not fields then return l.changed end
    for field, value in pairs(l.changed) do fields[field] = value end
  end
  return fields
end

local function format_ttl(life)
  local millis = life / 1000 + 1 + TTL_SLACK
  -- %d is quicker, and may have only 32 bits.
  return string.format(millis < 2 ^ 31 and '%d' or '%.0f', millis)
end

-- changes_of returns what save has to write, for a record that must live that long.
local function changes_of(r, life, clock)
  local previous, account = r.previous, r.account
  -- A new ledger may use the fields of the one that was dropped, and so comes after it.
  local fields = merge_changes(merge_changes(merge_changes(nil, r.dropped), previous), r.current)
  if previous or r.dropped then
    fields = fields or {}
    fields.b = previous and write_ledger(previous) .. pack('<d', r.missed)
    life = max(life, previous and previous.kind.life(previous) or 0)
  end
  if account.changed or r.current.debt or previous and previous.debt then
    fields = fields or {}
    fields.c = write_account(account, write_debt(r.current) .. write_debt(previous))
  end
  if account.keep_until > clock + life then life = account.keep_until - clock end
  return {a = write_ledger(r.current), fields = fields, ttl = format_ttl(life)}
end

-- save begins with the one write that can be refused, so that a full Redis keeps the record whole.
local function save(key, changes)
  local fields = changes.fields
  local first, bytes = next(fields or NONE) -- most windows change one entry
  if bytes then call('HSET', key, 'a', changes.a, first, bytes) else call('HSET', key, 'a', changes.a) end
  call('PEXPIRE', key, changes.ttl)
  if fields then
    for field, value in next, fields, bytes and first or nil do
      if value then call('HSET', key, field, value) else call('HDEL', key, field) end
    end
  end
end
