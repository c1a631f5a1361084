package engine_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

func TestSettle_DoesNotCopyTheRing(t *testing.T) {
	const estimate, groupSize, maxBytesPerCall = 10, 16, 4 << 10
	entryCount := 1_000_000
	if testing.Short() {
		entryCount = 50_000
	}
	for _, limit := range []string{"1e8/h sliding-log", "1e8/h sliding-window slots=1000000"} {
		t.Run(limit, func(t *testing.T) {
			limiter, clock := onFakeClock[string](t, limit)
			// Three groups of tickets: the oldest entries, the middle ones and the newest.
			var groups [3][]engine.Ticket
			for index := range entryCount {
				clock.Advance(3 * time.Millisecond)
				if half := (entryCount - groupSize) / 2; index%half < groupSize {
					groups[index/half] = append(groups[index/half], acquireWithoutBlocking(t, limiter, "key", estimate))
				} else {
					limiter.Take("key", estimate)
				}
			}
			// The first Settle may build an index, once.
			first := acquireWithoutBlocking(t, limiter, "key", estimate)
			requireErrorIs(t, "Settle", first.Settle(1), nil)
			for groupIndex, name := range []string{"old", "middle", "new"} {
				expected := limiter.Peek("key", 0).Remaining
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				for i := range groups[groupIndex] {
					cost := [...]int64{0, 3, estimate + 5}[i%3]
					requireErrorIs(t, "Settle", groups[groupIndex][i].Settle(cost), nil)
					expected += estimate - cost
				}
				runtime.ReadMemStats(&after)
				requireInRange(t, "bytes per Settle of "+name+" tickets", int64(after.TotalAlloc-before.TotalAlloc)/groupSize, 0, maxBytesPerCall)
				equal(t, "Remaining after settling "+name+" tickets", limiter.Peek("key", 0).Remaining, expected)
			}
		})
	}
}
