package engine_test

import (
	"os"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

// makeAccountsConfig gives each key, which is an algorithm's name, a daily limit of *count.
func makeAccountsConfig(t *testing.T, clock engine.Clock, count *int64) engine.Config[string] {
	return engine.Config[string]{
		Limit: engine.TokenBucket(1, time.Hour), Clock: clock, Snapshots: true,
		LimitFunc: func(algorithm string) engine.Limit { return makeLimitBuilder(t, algorithm)(*count, "d") },
	}
}

// saveAccounts saves keys that have spent 80 of 100 a day, were lowered to 10, and then owed 15.
func saveAccounts(t *testing.T) []byte {
	count := int64(100)
	limiter := open(t, makeAccountsConfig(t, engine.NewFakeClock(start), &count))
	for _, algorithm := range algorithms {
		count = 100
		ticket := limiter.Reserve(algorithm, 80)
		count = 10
		limiter.Take(algorithm, 1)
		requireErrorIs(t, "Settle", ticket.Settle(95), nil)
	}
	return snapshot(t, limiter)
}

// testdata/accounts2.snapshot is what saveAccounts wrote in format 2. Every release must restore it.
func TestRestore_KeepsDebtsAndFormerLimitsOfFormat2(t *testing.T) {
	for _, saved := range [][]byte{saveAccounts(t), must(os.ReadFile("testdata/accounts2.snapshot"))} {
		count := int64(10)
		limiter := restore(t, makeAccountsConfig(t, engine.NewFakeClock(start), &count), saved)
		for _, algorithm := range algorithms {
			count = 10
			requireInRange(t, "the wait under "+algorithm, int64(limiter.Peek(algorithm, 1).RetryAfter), int64(36*time.Hour), int64(12*24*time.Hour))
			count = 100
			equal(t, "Remaining on a return to "+algorithm, limiter.Peek(algorithm, 0).Remaining, 5)
		}
	}
}

// testdata/format2.snapshot is what sample wrote in format 2.
func TestRestore_ReadsPlansAndSketchesOfFormat2(t *testing.T) {
	checkSample(t, must(os.ReadFile("testdata/format2.snapshot")))
}
