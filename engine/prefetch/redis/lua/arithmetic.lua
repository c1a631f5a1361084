-- The exchange script is these files joined: arithmetic, bucket, window, debt, record, receipt, exchange.
-- Lua's numbers are doubles. All here are whole and below 2^53, and times are in microseconds.

local call, fmod = redis.call, math.fmod
local pack, unpack_from = struct.pack, struct.unpack

-- These are twice as quick as those of math.
local function min(a, b) return a < b and a or b end
local function max(a, b) return a > b and a or b end

-- NEVER is where waits saturate. No divisor is larger.
local NEVER = 2 ^ 52
local MAX_DEBT = 1e15

-- divide returns a * b / d rounded down, and the remainder, even if the product is too large.
local function divide(a, b, d)
  local product = a * b
  if product < NEVER then -- above that, % may round
    local rest = product % d
    return (product - rest) / d, rest
  end
  -- Long multiplication, with each term as so many times d and a part.
  local part = fmod(a, d)
  local quotient, rest, times = (a - part) / d * b, 0, 0
  while b > 0 do
    local bit = fmod(b, 2)
    quotient, rest, b = quotient + bit * times, rest + bit * part, (b - bit) / 2
    if rest >= d then quotient, rest = quotient + 1, rest - d end
    times, part = times * 2, part * 2
    if part >= d then times, part = times + 1, part - d end
  end
  return quotient, rest
end

local function divide_up(a, b, d)
  local quotient, rest = divide(a, b, d)
  return rest > 0 and quotient + 1 or quotient
end

-- The algorithms, as a request names them.
local TOKEN, LEAKY, SLOTS, LOG, COUNTER, CALENDAR = 1, 2, 3, 4, 5, 6
