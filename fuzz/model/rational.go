package model

import (
	"math"
	"math/big"
	"time"
)

// None of these changes its arguments, so models can share their numbers.

func whole[T ~int64](n T) *big.Rat { return new(big.Rat).SetInt64(int64(n)) }

func add(a, b *big.Rat) *big.Rat { return combine(a, b, (*big.Rat).Add, (*big.Int).Add) }
func sub(a, b *big.Rat) *big.Rat { return combine(a, b, (*big.Rat).Sub, (*big.Int).Sub) }
func mul(a, b *big.Rat) *big.Rat { return new(big.Rat).Mul(a, b) }
func quo(a, b *big.Rat) *big.Rat { return new(big.Rat).Quo(a, b) }

// combine is several times as quick for whole numbers, which most times are.
func combine(a, b *big.Rat, rationals func(z, a, b *big.Rat) *big.Rat, integers func(z, a, b *big.Int) *big.Int) *big.Rat {
	z := new(big.Rat)
	if a.IsInt() && b.IsInt() {
		integers(z.Num(), a.Num(), b.Num())
		return z
	}
	return rationals(z, a, b)
}

func less(a, b *big.Rat) bool {
	if a.IsInt() && b.IsInt() {
		return a.Num().Cmp(b.Num()) < 0
	}
	return a.Cmp(b) < 0
}

func same(a, b *big.Rat) bool { return !less(a, b) && !less(b, a) }

func floor(r *big.Rat) *big.Rat {
	if r.IsInt() {
		return r
	}
	return new(big.Rat).SetInt(new(big.Int).Div(r.Num(), r.Denom()))
}

func ceiling(r *big.Rat) *big.Rat {
	if r.IsInt() {
		return r
	}
	return add(floor(r), whole[int64](1))
}

func roundUp(r *big.Rat) int64 { return ceiling(r).Num().Int64() }

// duration rounds nanoseconds up, and saturates.
func duration(nanos *big.Rat) time.Duration {
	if n := ceiling(nanos).Num(); n.IsInt64() {
		return time.Duration(n.Int64())
	}
	return math.MaxInt64
}

// unixNanos is [time.Time.UnixNano] for any year.
func unixNanos(t time.Time) *big.Rat {
	return add(mul(whole(t.Unix()), whole(time.Second)), whole(int64(t.Nanosecond())))
}

func smaller(a, b *big.Rat) *big.Rat {
	if less(a, b) {
		return a
	}
	return b
}

func larger(a, b *big.Rat) *big.Rat {
	if less(a, b) {
		return b
	}
	return a
}
