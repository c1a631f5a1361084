//go:build schedule

package schedule

import (
	"fmt"
	"strings"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/internal/history"
)

const period = 8 * history.Tick

func bucketOf(count int64) engine.Limit  { return engine.TokenBucket(count, period) }
func queueOf(count int64) engine.Limit   { return engine.LeakyBucket(count, period).WithQueue(count - 1) }
func windowOf(count int64) engine.Limit  { return engine.FixedWindow(count, period) }
func counterOf(count int64) engine.Limit { return engine.SlidingCounter(count, period) }
func logOf(count int64) engine.Limit     { return engine.SlidingLog(count, period) }
func slotsOf(count int64) engine.Limit   { return engine.SlidingWindow(count, period).WithSlots(8) }

// families has one algorithm for each way of storing a charge.
var families = []func(count int64) engine.Limit{bucketOf, windowOf, counterOf, logOf}

// nameChange avoids the slash, which would nest a subtest.
func nameChange(from, to engine.Limit) string {
	return strings.ReplaceAll(fmt.Sprintf("from %v to %v", from, to), "/", " in ")
}
