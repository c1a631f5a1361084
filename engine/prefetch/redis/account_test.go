package redis_test

import (
	"encoding/hex"
	"testing"
	"time"

	"github.com/weir/weir/engine/prefetch"
)

// A node that does not read field c must see a debt, and keep the key for as long as it lasts.
func TestADebtIsStoredInTheLedger(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, algorithm := range algorithms {
		lim := limiter(t, r, "10/m "+algorithm)
		ticket := lim.Reserve(algorithm, 1)
		must(t, ticket.Settle(1_000_005))
		expected := lim.Peek(algorithm, 1)
		must(t, r.client.HDel(t.Context(), redisKey(algorithm), "c").Err())
		equal(t, "decision without field c under "+algorithm, lim.Peek(algorithm, 1), expected)
		equal(t, "at most four fields", r.client.HLen(t.Context(), redisKey(algorithm)).Val() <= 4, true)
		equal(t, "the TTL covers the debt", r.client.PTTL(t.Context(), redisKey(algorithm)).Val() > expected.ResetAfter, true)
	}
}

func TestAKeyLivesAsLongAsItsReceipts(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	limit := &prefetch.Limit{Algorithm: prefetch.TokenBucket, Count: 100, Period: 100 * time.Hour, Burst: 100}
	for key, verb := range map[string]prefetch.Verb{"reset": prefetch.Reset, "refunded": prefetch.Refund} {
		request := take(limit, key, 50)
		request.Receipt, request.Verb = exchange(t, r, request, request)[0].Receipt, verb
		exchange(t, r, request, take(limit, key, 1))
		// The test clock adds an hour to each TTL.
		equal(t, "TTL of the key that was "+key, r.client.PTTL(t.Context(), redisKey(key)).Val().Round(time.Hour), 101*time.Hour)
	}

	request := take(limit, "unused", 0)
	request.Verb = prefetch.Reset
	exchange(t, r, request)
	equal(t, "keys stored by a Reset without usage", r.client.Exists(t.Context(), redisKey("unused")).Val(), 0)
}

func TestTheAccountKeepsItsLayout(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	lim := limiter(t, r, "7/m sliding-log")
	lim.Take("key", 1)
	lim.Reset("key")
	ticket := lim.Reserve("key", 1)
	must(t, ticket.Settle(24))
	const expected = "00008118211d1943" + "0000000000000000" + "001ccf26211d1943" + // generation, refunded, keep_until
		"80d142c21a7cd842" + "0000000000003140" + "0000000000001c40" + "001ccf26211d1943" + "00000000389c8c41" + // shape, amount, count, due, interval
		"0000000000000040" + "00546b43211d1943" + "0070b951211d1943" + "00" // index, opening, expiry, estimated
	equal(t, "field c", hex.EncodeToString([]byte(r.client.HGet(t.Context(), redisKey("key"), "c").Val())), expected)

	r.clock.Advance(time.Hour)
	equal(t, "passed after the debt", passes(lim, "key", 8), 7)
	equal(t, "bytes in field c after the debt", len(r.client.HGet(t.Context(), redisKey("key"), "c").Val()), 24)
}

// The second charge restores the backlog that the lease left, but the lease is not the last charge.
func TestALeaseRefundedInPiecesCreatesNoCapacity(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	limit := &prefetch.Limit{Algorithm: prefetch.TokenBucket, Count: 1000, Period: time.Minute, Burst: 1000}
	refundCharge := func(charge prefetch.Reply, refunded int64) prefetch.Reply {
		request := take(limit, "key", 250)
		request.Verb, request.Receipt, request.Refunded = prefetch.Refund, charge.Receipt, refunded
		return exchange(t, r, request)[0]
	}
	lease := exchange(t, r, take(limit, "key", 500))[0]
	refundCharge(lease, 0)
	second := exchange(t, r, take(limit, "key", 250))[0]
	refundCharge(lease, 250)
	r.clock.Advance(15 * time.Second)
	equal(t, "granted", exchange(t, r, take(limit, "key", 1000))[0].Granted, 1000)
	equal(t, "remaining after the second charge's refund", refundCharge(second, 0).Remaining, 0)
}
