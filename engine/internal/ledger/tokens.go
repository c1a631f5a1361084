package ledger

import (
	"math"
	"math/bits"

	"github.com/weir/weir/engine/internal/bucket"
	"github.com/weir/weir/engine/internal/saturate"
)

// Tokens is an exact amount in one bucket, whose ticks alone could overflow with a debt.
type Tokens struct {
	Units uint64
	// Ticks is the fraction of a unit, and is less than the bucket's PerToken.
	Ticks uint64
}

// TokensOf converts a number of ticks.
func TokensOf(ticks uint64, b *bucket.Bucket) Tokens {
	return Tokens{ticks / b.PerToken, ticks % b.PerToken}
}

// TotalTicks converts the amount to ticks, unless that is more than [bucket.MaxBacklog].
func (t Tokens) TotalTicks(b *bucket.Bucket) (ticks uint64, ok bool) {
	overflow, ticks := bits.Mul64(t.Units, b.PerToken)
	return ticks + t.Ticks, overflow == 0 && ticks <= bucket.MaxBacklog-t.Ticks
}

// RoundUp returns the amount in whole units.
func (t Tokens) RoundUp() uint64 { return t.Units + min(t.Ticks, 1) }

func (t Tokens) less(other Tokens) bool {
	return t.Units < other.Units || t.Units == other.Units && t.Ticks < other.Ticks
}

func minTokens(a, b Tokens) Tokens {
	if a.less(b) {
		return a
	}
	return b
}

func maxTokens(a, b Tokens) Tokens {
	if a.less(b) {
		return b
	}
	return a
}

func (t Tokens) addUnits(units uint64) Tokens { return Tokens{t.Units + units, t.Ticks} }

// subtractUnits stops at 0.
func (t Tokens) subtractUnits(units uint64) Tokens {
	if t.Units < units {
		return Tokens{}
	}
	return Tokens{t.Units - units, t.Ticks}
}

// subtract stops at 0.
func (t Tokens) subtract(other Tokens, b *bucket.Bucket) Tokens {
	switch {
	case t.less(other):
		return Tokens{}
	case t.Ticks < other.Ticks:
		return Tokens{t.Units - other.Units - 1, t.Ticks + b.PerToken - other.Ticks}
	}
	return Tokens{t.Units - other.Units, t.Ticks - other.Ticks}
}

// drain returns what is left after that many steps.
func (t Tokens) drain(steps uint64, b *bucket.Bucket) Tokens {
	high, low := bits.Mul64(steps, b.PerStep)
	if high >= b.PerToken {
		return Tokens{}
	}
	units, ticks := bits.Div64(high, low, b.PerToken)
	return t.subtract(Tokens{units, ticks}, b)
}

// stepsToDrain returns the steps after which nothing is left, and at most [math.MaxInt64].
func (t Tokens) stepsToDrain(b *bucket.Bucket) uint64 {
	high, low := bits.Mul64(t.Units, b.PerToken)
	low, carry := bits.Add64(low, t.Ticks+b.PerStep-1, 0)
	if high+carry >= b.PerStep {
		return math.MaxInt64
	}
	steps, _ := bits.Div64(high+carry, low, b.PerStep)
	return min(steps, math.MaxInt64)
}

// convert returns the amount in another bucket, rounded up to a tick.
func (t Tokens) convert(from, to *bucket.Bucket) Tokens {
	if t.Ticks == 0 {
		return t
	}
	return TokensOf(saturate.ScaleUp(t.Ticks, to.PerToken, from.PerToken), to).addUnits(t.Units)
}
