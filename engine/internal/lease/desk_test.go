//go:build !schedule

package lease

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/engine/prefetch"
)

// A desk is an authority whose exchanges wait for the test to answer them, in any order.
// Its client has an account, and every fetch wants a lease.
type desk struct {
	*testing.T
	client
	account *account
	waiting chan exchange
	// beats has the error of each heartbeat, which waits for it.
	beats chan error
}

type exchange struct {
	requests []prefetch.Request
	replies  chan prefetch.Reply
}

var denial = prefetch.Reply{RetryAfter: time.Hour, ResetAfter: time.Hour}

func granted(tokens, remaining int64) prefetch.Reply {
	return prefetch.Reply{Granted: tokens, Remaining: remaining, ResetAfter: time.Hour}
}

func atDesk(t *testing.T, test func(*desk)) {
	synctest.Test(t, func(t *testing.T) {
		d := &desk{T: t, waiting: make(chan exchange, 100), beats: make(chan error)}
		d.client = newClient(t, d)
		d.account = d.open(d.target, new(prefetch.Key), 0)
		d.account.waiting.Store(100)
		t.Cleanup(func() { time.Sleep(time.Minute) }) // for timers, and what they send
		test(d)
	})
}

func (d *desk) Heartbeat(ctx context.Context, _, _ string, _ time.Duration) (int, error) {
	select {
	case err := <-d.beats:
		return 1, err
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func (d *desk) Exchange(ctx context.Context, requests []prefetch.Request, replies []prefetch.Reply) error {
	e := exchange{requests, make(chan prefetch.Reply, 1)}
	d.waiting <- e
	select {
	case reply := <-e.replies:
		for i := range replies {
			replies[i] = reply
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// next returns the exchange that the node has just begun.
func (d *desk) next(verb prefetch.Verb) exchange {
	d.Helper()
	if synctest.Wait(); len(d.waiting) == 0 {
		d.Fatalf("nothing was sent, want the verb %d", verb)
	}
	e := <-d.waiting
	if e.requests[0].Verb != verb {
		d.Fatalf("%+v was sent, want the verb %d", e.requests[0], verb)
	}
	return e
}

// answer gives every request the same reply, and lets the node act on it.
func (e exchange) answer(reply prefetch.Reply) {
	e.replies <- reply
	synctest.Wait()
}

func (d *desk) fetch() exchange {
	d.Helper()
	d.fetchAhead(d.account, d.account.view.Load(), prefetch.Take, 1)
	return d.next(prefetch.Take)
}

// ask begins a cost of 1 that has to go to the authority. Its grant, or nil, comes on the channel.
func (d *desk) ask(ctx context.Context) chan *Grant {
	result := make(chan *Grant, 1)
	go func() { result <- d.take(ctx) }()
	synctest.Wait()
	return result
}

// local returns what the node would say of a cost of 1 by itself.
func (d *desk) local() (a Answer, known bool) {
	known = d.Local(d.target, Ask{Cost: 1, Mode: Peek}, d.clock.Now(), &a) == Answered
	return a, known
}

// occupy keeps every sender busy, until it is told to release them.
func (d *desk) occupy() (release func()) {
	var held []exchange
	for range minSenders {
		d.queue.push(&d.newCall(Target{1, d.target.Limit}, new(prefetch.Key), prefetch.Peek, Ask{}).job)
		held = append(held, d.next(prefetch.Peek))
	}
	return func() {
		for _, e := range held {
			e.answer(prefetch.Reply{})
		}
	}
}
