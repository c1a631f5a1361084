//go:build schedule

package lease

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"testing"
	"time"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine/internal/clock"
	"github.com/weir/weir/engine/prefetch"
	"github.com/weir/weir/fuzz/schedule"
	"github.com/weir/weir/shard"
)

// The scheduler cannot step a mutex or a goroutine that the node starts. So hired senders
// do nothing here, and at most one of a race's threads sends in their place, or runs a timer,
// but for one that does so [atOnce].

const (
	rigKey    = 7
	rigWindow = time.Hour
	// leaseTokens is the size of a lease, unless one cost is more.
	leaseTokens = 2
	// rigCrowd is a cost that always waits, so that every fetch wants a whole lease.
	rigCrowd = 100
)

// A rig is a node with one busy key under a fixed window, and that node's authority.
type rig struct {
	now     atomic.Int64
	node    *Node
	account *account
	target  Target

	// leased and admitted are by window, and net of refunds.
	leased, admitted [3]int64
	fetches          int
	timers           []func()
	// held is the grant of the last cost that was admitted before the race.
	held *Grant
	// blocked is what waits for the account's lock.
	blocked []action
	// failure is the authority's, and err the race's.
	failure, err error
}

func newRig(t *testing.T) *rig {
	r := new(rig)
	now := func() time.Time { return time.Unix(0, r.now.Load()) }
	n, err := New(Config{
		Options:   prefetch.Options{Logger: slog.New(slog.DiscardHandler)},
		Authority: r, Clock: clock.From(now, func(time.Time) {}), Now: now, Budget: shard.NewBudget(1 << 20),
		AfterFunc: func(_ time.Duration, f func()) func() bool { r.timers = append(r.timers, f); return nil },
	})
	if err != nil {
		t.Fatal(err)
	}
	n.clock.Exact()
	n.queue.send, n.timeout = func() {}, 0 // nobody answers a caller, so none may wait
	r.node, r.target = n, Target{rigKey, n.NewLimit(prefetch.Limit{Algorithm: prefetch.FixedWindow, Count: 1e9, Burst: 1e9, Period: rigWindow})}
	r.account = n.accounts.Keep(rigKey, 0, math.MaxInt64, func(a *account) { a.init(r.target, new(prefetch.Key)) })
	r.account.waiting.Store(rigCrowd)
	return r
}

func (r *rig) Heartbeat(context.Context, string, string, time.Duration) (int, error) { return 1, nil }

func (r *rig) Exchange(_ context.Context, requests []prefetch.Request, replies []prefetch.Reply) error {
	now := time.Duration(r.now.Load())
	window, left := now/rigWindow, rigWindow-now%rigWindow
	for i, req := range requests {
		replies[i] = prefetch.Reply{Remaining: 1000, ResetAfter: left, Receipt: prefetch.Receipt{uint64(window)}}
		switch req.Verb {
		case prefetch.Take:
			replies[i].Granted = max(leaseTokens, req.Cost)
			r.leased[window] += replies[i].Granted
			r.fetches++
		case prefetch.Refund:
			r.leased[req.Receipt[0]] -= req.Cost
		}
	}
	return r.failure
}

type action func(*rig)

func inOrder(actions ...action) action {
	return func(r *rig) {
		for _, act := range actions {
			act(r)
		}
	}
}

func (r *rig) failf(format string, count int64) {
	r.err = errors.Join(r.err, fmt.Errorf(format, count))
}

// take returns the lease that paid, if any did. A call that spans two windows may count in either.
func (r *rig) take(cost int64) *Grant {
	var a Answer
	began := r.node.clock.Now()
	if r.node.Local(r.target, Ask{Cost: cost}, began, &a) != Answered || a.RetryAfter > 0 {
		return nil
	}
	window := a.Grant.receipt[0]
	if r.admitted[window] += cost; int64(window) < began/int64(rigWindow) {
		r.failf("a lease of window %d was spent after it", int64(window))
	}
	return a.Grant
}

func try(cost int64) action { return func(r *rig) { r.take(cost) } }

// spend is for a cost that the leases hold throughout the race.
func spend(cost int64) action {
	return func(r *rig) {
		if r.take(cost) == nil {
			r.failf("a cost of %d found no tokens", cost)
		}
	}
}

func hold(r *rig) { r.held = r.take(1) }

func refund(r *rig) {
	r.held.Refund(&Caller{timedOut: true}, 1) // which leaves it queued
	r.admitted[r.held.receipt[0]]--
}

func halfALifetime(r *rig) { r.now.Add(r.node.lifetime / 2) }

// lapse is the timer of the first lease, once that has lived for half a lifetime.
func lapse(r *rig) {
	halfALifetime(r)
	r.timers[0]()
}

// send does what has been queued.
func send(r *rig) {
	r.node.queue.senders.Store(1)
	r.node.send()
}

// begin queues a fetch, unless there is one.
func begin(r *rig) { r.node.fetchAhead(r.account, r.account.view.Load(), prefetch.Take, 1) }

var fetch = inOrder(begin, send)

func nextWindow(r *rig) { r.now.Add(int64(rigWindow)) }

// A race is threads on one rig. Afterwards the leases are spent to the end.
type race struct {
	name    string
	before  action
	threads []action
	// lossy allows for tokens that run out or are dropped.
	lossy bool
	also  func(*rig) error
}

func (c race) program(t *testing.T) schedule.Program {
	return func() (threads []func(), check func() error) {
		r := newRig(t)
		c.before(r)
		for _, act := range c.threads {
			threads = append(threads, func() { act(r) })
		}
		return threads, func() error {
			inOrder(r.blocked...)(r)
			if c.also != nil {
				r.err = errors.Join(r.err, c.also(r))
			}
			send(r)
			for range 100 {
				r.take(1)
			}
			for window, leased := range r.leased {
				current := int64(window) == r.now.Load()/int64(rigWindow)
				if admitted := r.admitted[window]; admitted > leased || admitted < leased && current && !c.lossy {
					return fmt.Errorf("window %d admitted %d of the %d tokens that it leased", window, admitted, leased)
				}
			}
			return r.err
		}
	}
}

// explore puts a program through every kind of search.
func explore(t *testing.T, preemptions int, program schedule.Program) {
	for _, search := range []func() (int, error){
		func() (int, error) { return schedule.Suspend(program, 4) },
		func() (int, error) { return schedule.Shuffle(program, 1000) },
		func() (int, error) { return schedule.Rotate(program, 500) },
		func() (int, error) { return schedule.Preempt(program, preemptions) },
	} {
		schedules, err := search()
		if t.Log(schedules, "schedules"); err != nil {
			t.Fatal(err)
		}
	}
}
