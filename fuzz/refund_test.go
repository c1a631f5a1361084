package fuzz

import (
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

// Random scripts seldom refund a charge while the backlog that it left is the limiting bound.
func TestBucketRefundIsBoundedByBacklogSinceCharge(t *testing.T) {
	inControl(t, scenario{start: start}, engine.TokenBucket(100, 100*time.Second), func(c *control) {
		first, second := c.reserve(0, 20), c.reserve(0, 20)
		c.advance(10 * time.Second)
		c.take(0, 50)
		c.advance(5 * time.Second)
		c.wallet.cancel(first) // 20 less the refill of 15
		c.advance(5 * time.Second)
		c.wallet.cancel(second) // 40 less the refill of 20 and the refund of 5
		if d := c.peek(0, 1); d.Remaining != 50 {
			t.Errorf("Remaining = %d, expected 50 after refunds of 5 and 15", d.Remaining)
		}
	})
}
