// The scheduler pauses cleanups.
//go:build !schedule

package overflow_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/weir/weir/engine/internal/overflow"
)

func TestStore_ReturnsItsBytesWhenCollected(t *testing.T) {
	const poolBytes = 1 << 20
	pool := overflow.NewPool(poolBytes)
	charge(&overflow.Store{Pool: pool}, newLimit(tokenBucket, 5, time.Hour), 1, 1, 0)
	for attempt := 0; attempt < 1000 && pool.FreeBytes() < poolBytes; attempt++ {
		runtime.GC()
	}
	assertEqual(t, "FreeBytes", pool.FreeBytes(), poolBytes)
}
