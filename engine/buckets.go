package engine

import (
	"time"

	"github.com/weir/weir/engine/internal/bucket"
	"github.com/weir/weir/engine/internal/inline"
	"github.com/weir/weir/engine/internal/ledger"
	"github.com/weir/weir/shard"
)

// buckets is the token bucket and the leaky bucket. They admit alike, and differ
// in that the leaky one has a request wait out the backlog before it.
type buckets struct {
	// slack is the most backlog behind which a cost of 1 need not wait.
	slack uint64
	// quickSteps is for how long after an epoch the quick paths apply: never, if a step is longer than a nanosecond.
	quickSteps uint64
	rule
}

func newBuckets(base rule, limit Limit) *rule {
	b := &buckets{rule: base}
	arithmetic := bucket.New(limit.count, limit.period, limit.Burst())
	if arithmetic.Queues = limit.kind == leakyBucketKind; !arithmetic.Queues {
		b.slack = arithmetic.Capacity - arithmetic.PerToken
	}
	if arithmetic.Step == 1 {
		b.quickSteps = uint64(arithmetic.Horizon())
	}
	b.enforced.Bucket, b.enforced.Shape = arithmetic, b.core.shapeFor(bucketShapeKey(arithmetic.Step, b.isGoverned))
	b.algorithm, b.decay, b.horizon, b.queues = b, arithmetic.PerStep, arithmetic.Horizon(), arithmetic.Queues
	return &b.rule
}

// allowAt denies only if the key is still short at a time after its state was read.
func (b *buckets) allowAt(probe shard.Probe, now int64, arrived bool) bool {
	return inline.Body(func() bool {
		elapsed := uint64(now - probe.Epoch())
		if elapsed >= b.quickSteps {
			return allow(probe)
		}
		tick := elapsed * b.decay
		latest := tick + b.slack // of the states that pass
		cell := probe.ReadQuickly(arrived)
		state := cell.State()
		if state <= latest {
			next := max(state, tick) + b.enforced.PerToken
			if state != 0 && cell.Swap(next) {
				return true
			}
			return b.finishAllow(probe, cell, next, now)
		}
		if b.outlasts(state-latest, b.clock.Ceiling()-now) && !cell.Frozen() {
			return false
		}
		return b.allowClosely(probe, cell, now, latest)
	})
}

// allowClosely is for a denial that is too close for the clock's ceiling to confirm.
func (b *buckets) allowClosely(probe shard.Probe, cell shard.Cell, now int64, latest uint64) bool {
	return (cell.Frozen() || !b.outlasts(cell.State()-latest, b.clock.Now()+b.clock.Lag()-now)) && allow(probe)
}

// outlasts reports whether that many ticks surely take longer than that many steps.
func (b *buckets) outlasts(ticks uint64, steps int64) bool {
	return uint64(steps) < b.quickSteps && ticks > uint64(steps)*b.decay
}

func (b *buckets) weigh(_ shard.Probe, state uint64, at moment, cost uint64) (next uint64, a answer, ok bool) {
	backlog := bucket.Backlog(state, b.tick(at))
	switch price := cost * b.enforced.PerToken; {
	case price == 0:
	case backlog+price > b.enforced.Capacity:
		a.retryAfter = time.Duration(b.enforced.Steps(backlog + price - b.enforced.Capacity))
	default:
		if b.queues {
			a.delay = time.Duration(b.enforced.Steps(backlog))
		}
		backlog += price
		next = b.tick(at) + backlog
	}
	a.remaining, a.resetAfter = b.enforced.Remaining(backlog), time.Duration(b.enforced.Steps(backlog))
	// So far the waits are in steps, which for most are nanoseconds from now.
	if b.enforced.Shape != nanosecondShape || at.step > at.now {
		a.retryAfter, a.resetAfter, a.delay = b.fromNow(a.retryAfter, at), b.fromNow(a.resetAfter, at), b.fromNow(a.delay, at)
	}
	return next, a, true
}

func (b *buckets) tick(at moment) uint64 { return uint64(at.step-at.epoch) * b.decay }

// fromNow returns how long it is until that many steps have passed.
func (b *buckets) fromNow(steps time.Duration, at moment) time.Duration {
	if steps == 0 {
		return 0
	}
	// The grid may have sped up since the step was read. No wait at all would mean yes.
	return max(b.grid().Until(uint64(at.step)+uint64(steps), at.now), 1)
}

// refundWord takes only the key's last charge, of which no later ticket needs to learn.
func (b *buckets) refundWord(state, charged uint64, at moment, units uint64) (next uint64, ok bool) {
	return state - bucket.Rescale(units, 1, b.enforced.PerToken, bucket.Backlog(state, b.tick(at))), state == charged
}

func (b *buckets) unpack(state uint64, _ shard.Annex, epoch int64) ledger.Account {
	return ledger.New(&b.enforced, epoch, ledger.Usage{Backlog: ledger.TokensOf(state, &b.enforced.Bucket)})
}

func (b *buckets) pack(usage ledger.Usage, at moment, _ func(int) shard.Annex) (uint64, shard.Annex, bool) {
	ticks, fits := usage.Backlog.TotalTicks(&b.enforced.Bucket)
	return b.tick(at) + ticks, shard.Annex{}, fits
}

func (b *buckets) ledgerReceipt(state uint64, at moment) ledger.Receipt {
	return ledger.Receipt{Position: uint64(at.epoch)*b.decay + state, Backlog: ledger.TokensOf(bucket.Backlog(state, b.tick(at)), &b.enforced.Bucket)}
}
