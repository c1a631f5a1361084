//go:build schedule

package lease

import (
	"errors"
	"testing"
	"time"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine/prefetch"
)

// atOnce does something that takes the account's lock in a single step, so that one other
// thread may take it too. If that one holds it, this waits until the race is over.
func atOnce(act action) action {
	return func(r *rig) {
		if r.now.Load(); !r.account.mu.TryLock() {
			r.blocked = append(r.blocked, act)
			return
		}
		r.account.mu.Unlock()
		unstepped(r, act)
	}
}

func unstepped(r *rig, act action) {
	scheduler := atomic.Scheduler
	atomic.Scheduler = nil
	act(r)
	atomic.Scheduler = scheduler
}

var lockRaces = []race{
	{
		name:    "a timer against a new lease",
		before:  inOrder(fetch, halfALifetime),
		threads: []action{lapse, atOnce(fetch)},
		lossy:   true,
		also:    want("no timer is set for the new lease", func(r *rig) bool { return len(r.timers) == 2 }),
	},
	{
		name:    "a round is given up against a reset",
		before:  inOrder(fetch, claim),
		threads: []action{giveUp, atOnce(learnOf(prefetch.Reset))},
		lossy:   true,
		also:    want("a lease has outlived the reset", func(r *rig) bool { return r.take(1) == nil }),
	},
	{
		name:    "a reply against a round that is given up",
		before:  claim,
		threads: []action{learnOf(prefetch.Refund), atOnce(giveUp)},
		also:    want("no fetch can begin", func(r *rig) bool { return r.account.view.Load().round.claim() }),
	},
	{
		name:    "a refund against the denial that it overtook",
		before:  inOrder(),
		threads: []action{learnOf(prefetch.Refund), atOnce(learnOfDenial)},
		also:    forgetsTheDenial,
	},
	{
		name:    "a denial against the refund that overtook it",
		before:  inOrder(),
		threads: []action{learnOfDenial, atOnce(learnOf(prefetch.Refund))},
		also:    forgetsTheDenial,
	},
}

func TestScheduledLock(t *testing.T) {
	for _, race := range lockRaces {
		t.Run(race.name, func(t *testing.T) { explore(t, 2, race.program(t)) })
	}
}

func want(otherwise string, holds func(*rig) bool) func(*rig) error {
	return func(r *rig) error {
		if !holds(r) {
			return errors.New(otherwise)
		}
		return nil
	}
}

func claim(r *rig) { r.account.view.Load().round.claim() }

func giveUp(r *rig) { r.account.giveUp(r.account.view.Load().round) }

// learnOfDenial is the reply to a call that was sent before the race.
func learnOfDenial(r *rig) {
	c := r.node.newCall(r.target, new(prefetch.Key), prefetch.Take, Ask{Cost: 1})
	c.reply = prefetch.Reply{RetryAfter: time.Hour, ResetAfter: time.Hour}
	r.node.learn(c, r.now.Load())
}

var forgetsTheDenial = want("the denial is remembered", func(r *rig) bool {
	return r.node.Local(r.target, Ask{Cost: 1}, r.now.Load(), new(Answer)) == Unknown
})
