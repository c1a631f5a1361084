package engine

import (
	"unsafe"

	"github.com/weir/weir/engine/internal/ledger"
	"github.com/weir/weir/shard"
)

// An algorithm gives a key's word its meaning. It works out answers and next states, and
// [decide] stores them. What a word cannot hold is left to a [ledger.Account]. There are three:
// buckets, windows and the sliding counter.
type algorithm interface {
	quickPath

	// weigh answers a cost, which is no more than can ever fit, from a state that
	// is not frozen. next is the state that pays it, or 0 if none is to be stored.
	// If the key has changed meanwhile it may give up, and ok is false.
	weigh(probe shard.Probe, state uint64, at moment, cost uint64) (next uint64, a answer, ok bool)

	// refundWord returns the state after a refund of units to a charge that left the state
	// charged, which counts from the same epoch. It returns false if the refund needs an account.
	refundWord(state, charged uint64, at moment, units uint64) (next uint64, ok bool)

	// unpack returns the account of a state and its annex, as of the state's epoch or its last charge.
	unpack(state uint64, annex shard.Annex, epoch int64) ledger.Account

	// pack is the reverse of unpack, for a usage as of at.step that has no reservation or debt in a
	// window. It returns false if that does not fit a word and an annex from newAnnex.
	pack(usage ledger.Usage, at moment, newAnnex func(words int) shard.Annex) (state uint64, annex shard.Annex, ok bool)

	// ledgerReceipt returns the receipt of a charge that left a state.
	ledgerReceipt(state uint64, at moment) ledger.Receipt
}

// A quickPath decides the common cases of Allow, and leaves the rest to [decide].
type quickPath interface {
	// allowAt is given a time that was read before the state: while its cache line
	// was on the way, or once for a whole batch. That time may always admit, but
	// others may have charged the key since, so a denial needs more.
	//
	// Few instructions follow the read, on purpose: the processor then reaches the
	// next call's cache miss while this one's is still pending. For arrived, see
	// [shard.Probe.ReadQuickly].
	allowAt(probe shard.Probe, now int64, arrived bool) bool
}

// newAlgorithm completes a rule for a valid limit whose count is above 0. The rule
// that it returns is a field of its algorithm, so that the two take one allocation.
func newAlgorithm(base rule, limit Limit) (r *rule) {
	switch base.enforced.Burst = uint64(limit.Burst()); limit.kind {
	case tokenBucketKind, leakyBucketKind:
		r = newBuckets(base, limit)
	case slidingCounterKind:
		r = newCounters(base, limit)
	default:
		r = newWindows(base, limit)
	}
	r.quick, r.enforced.Source = r.algorithm, r
	return r
}

// sizeBytes returns about how much memory the rule holds. It counts a window's shape, which may be shared.
func (r *rule) sizeBytes() int64 {
	const sizeClass = 32
	size := unsafe.Sizeof(windows{}) + unsafe.Sizeof(ledger.Shape{})
	if r.enforced.IsBucket() {
		size = unsafe.Sizeof(buckets{})
	}
	if r.extras != nil {
		size *= 2
	}
	return int64(size+sizeClass-1) / sizeClass * sizeClass
}
