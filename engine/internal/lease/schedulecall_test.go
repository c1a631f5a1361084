//go:build schedule

package lease

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/weir/weir/engine/prefetch"
)

func TestScheduledCallerWhoLeavesIsAnsweredOrRefundedOnce(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for name, caller := range map[string]Caller{
		"its context ends":            {Context: ended, timer: new(time.Timer)},
		"it times out, and is denied": {timedOut: true},
	} {
		t.Run(name, func(t *testing.T) {
			explore(t, 3, func() ([]func(), func() error) {
				r := newRig(t)
				c := r.node.newCall(r.target, new(prefetch.Key), prefetch.Take, Ask{Cost: 1})
				c.reply.Granted, r.leased[0] = 1, 1
				leave := func() {
					ok, pending := caller.answered(c)
					if pending.Withdraw(); ok {
						r.admitted[0]++
					}
				}
				return []func(){leave, c.deliver}, func() error {
					if send(r); r.admitted != r.leased {
						return fmt.Errorf("%d admitted, and %d still charged", r.admitted[0], r.leased[0])
					}
					return nil
				}
			})
		})
	}
}

func TestScheduledRoundEndsAfterItsLeaseIsPublished(t *testing.T) {
	explore(t, 2, func() ([]func(), func() error) {
		r := newRig(t)
		begin(r)
		var err error
		wake := func() {
			awaited := r.account.view.Load().round
			r.now.Load() // a step, so that the round may end here
			select {
			case <-awaited.ended:
				if r.take(1) == nil {
					err = errors.New("a waiter woke before the lease was there")
				}
			default:
			}
		}
		return []func(){wake, func() { send(r) }}, func() error { return err }
	})
}

func TestScheduledCallerWakesToWhatItsReplyHasTaught(t *testing.T) {
	for name, c := range map[string]struct {
		failure error
		learnt  func(*rig) bool
	}{
		"a balance": {nil, func(r *rig) bool { return r.account.view.Load().remaining > 0 }},
		"a failure": {errors.New("down"), func(r *rig) bool { return r.node.health.failures.Load() > 0 }},
	} {
		t.Run(name, func(t *testing.T) {
			explore(t, 2, func() ([]func(), func() error) {
				r := newRig(t)
				r.failure = c.failure
				call := r.node.newCall(r.target, new(prefetch.Key), prefetch.Peek, Ask{})
				r.node.queue.push(&call.job)
				wake := func() {
					r.now.Load() // a step, so that the reply may come here
					select {
					case <-call.done:
						r.err = want("the caller woke too early", c.learnt)(r)
					default:
					}
				}
				return []func(){wake, func() { send(r) }}, func() error { return r.err }
			})
		})
	}
}

// An impatient context never ends, and runs a function when its caller is about to wait.
type impatient struct {
	context.Context
	beforeWait func()
}

func (c impatient) Done() <-chan struct{} {
	c.beforeWait()
	return nil
}

func TestScheduledFollowerWaitsOnlyForARoundThatHasBegun(t *testing.T) {
	explore(t, 2, func() ([]func(), func() error) {
		r := newRig(t)
		begin(r)
		caller := &Caller{Context: impatient{t.Context(), func() { unstepped(r, send) }}, timer: firedTimer()}
		follow := func() {
			if r.node.follow(caller, r.node.callFor(r.target, new(prefetch.Key), Ask{Cost: 1}), new(Answer)) == CutOff {
				r.err = errors.New("the follower timed out")
			}
		}
		return []func(){follow, func() { atOnce(send)(r) }}, func() error { return r.err }
	})
}

func TestScheduledFollowersWhoLeaveAreNoLongerCounted(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	follow := func(r *rig) {
		r.node.follow(&Caller{Context: ended, timer: new(time.Timer)}, r.node.callFor(r.target, new(prefetch.Key), Ask{Cost: 1}), new(Answer))
	}
	counted := want("the crowd is miscounted", func(r *rig) bool { return r.account.waiting.Load() == rigCrowd })
	explore(t, 2, race{before: begin, threads: []action{follow, follow}, also: counted}.program(t))
}
