//go:build !schedule

package lease

import (
	"testing"
	"time"

	"github.com/weir/weir/engine/prefetch"
)

// These are replies that pass each other, or that something else passes.

// askBesideAFetch has a caller ask for itself, as the balance is too low for a lease to serve it.
func (d *desk) askBesideAFetch() (fetch, own exchange, result chan *Grant) {
	d.fetch().answer(granted(1, 3))
	d.take(d.Context())
	fetch, result = d.fetch(), d.ask(d.Context())
	return fetch, d.next(prefetch.Take), result
}

func TestADenialThatOvertakesALeaseWaitsForIt(t *testing.T) {
	atDesk(t, func(d *desk) {
		fetch, own, result := d.askBesideAFetch()
		own.answer(denial)
		if _, known := d.local(); known {
			d.Error("others are denied while the lease is on its way")
		}
		if fetch.answer(granted(3, 0)); <-result == nil {
			d.Error("the caller is denied")
		}
	})
}

func TestADenialThatFollowsTheFetchWaitsForNothing(t *testing.T) {
	atDesk(t, func(d *desk) {
		fetch, own, result := d.askBesideAFetch()
		fetch.answer(denial)
		if own.answer(denial); len(result) == 0 {
			d.Error("the caller still waits")
		}
	})
}

func TestALeaseAgesOnItsWay(t *testing.T) {
	atDesk(t, func(d *desk) {
		fetch, half := d.fetch(), time.Duration(d.lifetime/2)
		time.Sleep(half)
		fetch.answer(granted(10, 50))
		time.Sleep(half)
		if _, known := d.local(); known {
			d.Error("a token is spent a lifetime after it was debited")
		}
	})
}

func TestAWindowsLeaseEndsWithIt(t *testing.T) {
	atDesk(t, func(d *desk) {
		const left = 10 * time.Millisecond
		d.fetch().answer(prefetch.Reply{Granted: 10, ResetAfter: left})
		time.Sleep(left)
		if _, known := d.local(); known {
			d.Error("a token is spent in the next window")
		}
	})
}

func TestASweepLeavesAnAccountWhoseFetchIsOnItsWay(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.fetch().answer(denial)
		time.Sleep(time.Duration(trust) - 1)
		fetch := d.fetch()
		time.Sleep(d.timeout - 1)
		d.accounts.Sweep(d.clock.Now())
		fetch.answer(denial)
		if _, known := d.local(); !known {
			d.Error("the reply is lost")
		}
	})
}

func TestABatchIsOneExchange(t *testing.T) {
	atDesk(t, func(d *desk) {
		var b Batch
		for key := range uint64(maxBatch + 1) {
			d.Add(&b, Target{100 + key, d.target.Limit}, new(prefetch.Key))
		}
		go d.Send(new(Caller), &b, func(int, Outcome, Answer) {})
		if sent := len(d.next(prefetch.Take).requests); sent != maxBatch+1 {
			d.Errorf("%d of %d requests went together", sent, maxBatch+1)
		}
	})
}

// underAnotherLimit leases ten tokens, and returns their grant and the key under a new limit.
func (d *desk) underAnotherLimit() (*Grant, client) {
	d.fetch().answer(granted(10, 50))
	return d.account.view.Load().newer, client{d.Node, Target{d.target.Fingerprint, d.NewLimit(d.target.Limit.Limit)}}
}

func TestADebtSpendsNoLeaseOfAnotherLimit(t *testing.T) {
	atDesk(t, func(d *desk) {
		grant, changed := d.underAnotherLimit()
		go grant.Owe(new(Caller), changed.target.Limit, 1)
		d.next(prefetch.Owe)
	})
}

func TestARefundUnderAnotherLimitLeavesTheBalance(t *testing.T) {
	atDesk(t, func(d *desk) {
		_, changed := d.underAnotherLimit()
		before, _ := d.local()
		go d.amend(new(Caller), d.newCall(changed.target, new(prefetch.Key), prefetch.Refund, Ask{Cost: 1}))
		d.next(prefetch.Refund).answer(granted(1, 5))
		if after, _ := d.local(); after != before {
			d.Errorf("the answer is %+v, and was %+v", after, before)
		}
	})
}

func TestAnAnswerCountsNoLeaseOfAnotherLimit(t *testing.T) {
	atDesk(t, func(d *desk) {
		_, changed := d.underAnotherLimit()
		c := d.newCall(changed.target, new(prefetch.Key), prefetch.Take, Ask{Cost: 1})
		c.reply = granted(1, 5)
		var a Answer
		if d.answer(c, &a); a.Remaining != 5 {
			d.Errorf("%d remain, want 5", a.Remaining)
		}
	})
}

func TestAReplyUnderANewLimitHandsBackTheOldOnesLease(t *testing.T) {
	atDesk(t, func(d *desk) {
		_, changed := d.underAnotherLimit()
		go changed.take(d.Context())
		d.next(prefetch.Take).answer(granted(1, 5))
		if cost := d.next(prefetch.Refund).requests[0].Cost; cost != 10 {
			d.Errorf("%d tokens went back, want 10", cost)
		}
	})
}
