//go:build schedule

package lease

import (
	"fmt"
	"math"
	"testing"

	"github.com/weir/weir/engine/prefetch"
)

var accountRaces = []race{
	{
		name:    "three spenders for two tokens",
		before:  fetch,
		threads: []action{try(1), try(1), try(2)},
	},
	{
		name:    "spenders against a new lease",
		before:  inOrder(fetch, begin),
		threads: []action{try(1), inOrder(spend(1), try(1)), send},
	},
	{
		name:    "a spender whose view is used up finds the next",
		before:  inOrder(fetch, spend(1), begin),
		threads: []action{spend(1), inOrder(send, spend(2))},
	},
	{
		name:    "a cost that spans two leases against a third",
		before:  inOrder(fetch, fetch, spend(1)),
		threads: []action{try(2), inOrder(spend(1), fetch, try(2))},
	},
	{
		name:    "two spenders skip a lease that has run out",
		before:  inOrder(fetch, nextWindow, fetch),
		threads: []action{spend(1), spend(1)},
		also:    demandIs(2),
	},
	{
		name:    "spenders skip a lease that the view has forgotten",
		before:  inOrder(fetch, nextWindow, fetch, fetch),
		threads: []action{spend(1), spend(2)},
	},
	{
		name:    "a spender against the end of its window",
		before:  fetch,
		threads: []action{try(1), inOrder(nextWindow, fetch, spend(1))},
	},
	{
		name:    "a refund against spenders",
		before:  inOrder(fetch, hold),
		threads: []action{refund, try(1), try(1)},
	},
	{
		name:    "a refund against the next lease",
		before:  inOrder(fetch, hold, begin),
		threads: []action{refund, inOrder(send, spend(2))},
	},
	{
		name:    "a refund to a lease that the view has forgotten",
		before:  inOrder(fetch, hold, spend(1), fetch, fetch),
		threads: []action{refund, try(1)},
	},
	{
		name:    "a lease is pushed out before its timer fires",
		before:  inOrder(fetch, halfALifetime, fetch, halfALifetime, spend(1)),
		threads: []action{fetch, spend(1)},
	},
	{
		name:    "a refund against the end of its window",
		before:  inOrder(fetch, hold),
		threads: []action{refund, inOrder(nextWindow, fetch, spend(1))},
	},
	{
		name:    "a token is spent or handed back",
		before:  inOrder(fetch, halfALifetime),
		threads: []action{lapse, try(1), try(1)},
	},
	{
		name:    "a refund against a lease's timer",
		before:  inOrder(fetch, hold, halfALifetime),
		threads: []action{lapse, inOrder(refund, try(1))},
		lossy:   true,
	},
	{
		name:    "a spender skips a lease as its timer fires",
		before:  inOrder(fetch, spend(1), halfALifetime, fetch),
		threads: []action{lapse, inOrder(spend(1), try(1))},
		lossy:   true,
	},
	{
		name:    "a spender against a reset",
		before:  fetch,
		threads: []action{try(1), inOrder(learnOf(prefetch.Reset), fetch, try(2))},
		lossy:   true,
	},
	{
		name:    "the lease that follows a reset has new numbers",
		before:  inOrder(fetch, spend(1), spend(1)),
		threads: []action{try(1), inOrder(learnOf(prefetch.Reset), fetch)},
	},
	{
		name:    "the largest debt against a new lease",
		before:  inOrder(fetch, hold, begin),
		threads: []action{oweMost, inOrder(send, spend(3), fetch, spend(2))},
	},
	{
		name:    "three callers begin one fetch",
		before:  inOrder(),
		threads: []action{begin, begin, begin},
		also:    fetchesOnce,
	},
}

func TestScheduledAccount(t *testing.T) {
	for _, race := range accountRaces {
		t.Run(race.name, func(t *testing.T) { explore(t, 2, race.program(t)) })
	}
}

// learnOf is the reply to a call that another sender has made.
func learnOf(verb prefetch.Verb) action {
	return func(r *rig) { r.node.learn(r.node.newCall(r.target, new(prefetch.Key), verb, Ask{}), r.now.Load()) }
}

func oweMost(r *rig) { r.held.Owe(new(Caller), r.target.Limit, math.MaxInt64-1) }

func demandIs(want int64) func(*rig) error {
	return func(r *rig) error {
		if got := int64(r.account.spent.Load()) + r.account.unleased.Load(); got != want {
			return fmt.Errorf("the demand counts %d, want %d", got, want)
		}
		return nil
	}
}

func fetchesOnce(r *rig) error {
	if j := r.node.queue.pushed.Load(); j == nil || j.next != nil {
		return fmt.Errorf("the queue is %+v, want one job", j)
	}
	if send(r); r.fetches != 1 {
		return fmt.Errorf("%d fetches, want 1", r.fetches)
	}
	return nil
}
