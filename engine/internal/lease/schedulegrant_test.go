//go:build schedule

package lease

import (
	"fmt"
	"testing"
)

// A refund can put the position back into a lease that has lapsed, so its tokens may be skipped again.
func TestScheduledSkipsAgainstAHandBack(t *testing.T) {
	explore(t, 3, func() ([]func(), func() error) {
		r := newRig(t)
		fetch(r)
		v := r.account.view.Load()
		skip := func() { r.account.passOver(v, v.newer.start, v.newer.end) }
		return []func(){skip, skip, v.newer.handBack}, func() error {
			v.newer.handBack()
			if back, skipped := r.node.health.handedBack.Load(), -r.account.unleased.Load(); back != 2*leaseTokens || skipped != back {
				return fmt.Errorf("%d tokens went back and %d left the demand, want %d", back, skipped, 2*leaseTokens)
			}
			return nil
		}
	})
}

func TestScheduledRefundsOfOneGrantCountEachOther(t *testing.T) {
	explore(t, 3, func() ([]func(), func() error) {
		r := newRig(t)
		inOrder(fetch, hold)(r)
		var before int64
		refund := func() {
			c := r.held.refund(1)
			before += c.refundedBefore
		}
		return []func(){refund, refund}, func() error {
			if refund(); before != 0+1+2 {
				return fmt.Errorf("the three tell of %d earlier refunds, want 3", before)
			}
			return nil
		}
	})
}
