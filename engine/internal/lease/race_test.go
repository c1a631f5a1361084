//go:build !schedule

package lease

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine/internal/clock"
	"github.com/weir/weir/engine/prefetch"
	"github.com/weir/weir/shard"
)

// These race what the scheduler cannot step: senders, rounds, and callers who leave.

// A purse is an authority with one window that never ends. It decides at once, and replies
// when its exchange's delay has passed.
type purse struct {
	mu        sync.Mutex
	left      int64
	exchanges int
	delay     func(exchange int) (time.Duration, error)
}

func (p *purse) Heartbeat(context.Context, string, string, time.Duration) (int, error) { return 1, nil }

func (p *purse) Exchange(_ context.Context, requests []prefetch.Request, replies []prefetch.Reply) error {
	p.mu.Lock()
	p.exchanges++
	delay, err := p.delay(p.exchanges)
	for i := 0; i < len(requests) && err == nil; i++ {
		replies[i] = p.decide(&requests[i])
	}
	p.mu.Unlock()
	time.Sleep(delay)
	return err
}

func (p *purse) decide(req *prefetch.Request) (reply prefetch.Reply) {
	switch {
	case req.Verb == prefetch.Refund:
		reply.Granted, p.left = req.Cost, p.left+req.Cost
	case req.Cost > p.left:
		reply.RetryAfter = time.Hour
	case req.Verb == prefetch.Take:
		reply.Granted = req.Cost * min(1+req.More, p.left/req.Cost)
		p.left -= reply.Granted
	}
	reply.Remaining, reply.ResetAfter = p.left, time.Hour
	return reply
}

// A client asks a node about one key.
type client struct {
	*Node
	target Target
}

func newClient(t *testing.T, authority prefetch.Authority) client {
	n, err := New(Config{
		Options:   prefetch.Options{Logger: slog.New(slog.DiscardHandler)},
		Authority: authority, Clock: clock.Portable(), Now: time.Now, Budget: shard.NewBudget(1 << 20),
		AfterFunc: func(d time.Duration, f func()) func() bool { return time.AfterFunc(d, f).Stop },
	})
	if err != nil {
		t.Fatal(err)
	}
	return client{n, Target{7, n.NewLimit(prefetch.Limit{Algorithm: prefetch.FixedWindow, Count: 1e6, Burst: 1e6, Period: time.Hour})}}
}

// take returns the grant of a cost of 1, or nil.
func (c client) take(ctx context.Context) *Grant {
	var a Answer
	outcome := c.Local(c.target, Ask{Cost: 1}, c.clock.Now(), &a)
	if outcome == Unknown {
		outcome, _ = c.Remote(&Caller{Context: ctx}, c.target, new(prefetch.Key), Ask{Cost: 1}, &a)
	}
	if outcome != Answered || a.RetryAfter > 0 {
		return nil
	}
	return a.Grant
}

// crowd has callers come, hang up and refund at random, and returns what they have kept.
func (c client) crowd(t *testing.T, seed uint64) int64 {
	var kept atomic.Int64
	var wg sync.WaitGroup
	for caller := range uint64(16) {
		random := rand.New(rand.NewPCG(seed, caller))
		wg.Go(func() {
			for range 40 {
				time.Sleep(time.Duration(random.IntN(3)) * time.Millisecond)
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(random.IntN(8))*time.Millisecond)
				if grant := c.take(ctx); grant != nil && (random.IntN(4) > 0 || !grant.Refund(new(Caller), 1)) {
					kept.Inc()
				}
				cancel()
			}
		})
	}
	wg.Wait()
	time.Sleep(time.Second)
	return kept.Load()
}

func TestCallersWhoLeaveLoseNoTokenAndStrandNoRound(t *testing.T) {
	const tokens = 1000
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			random, failing := rand.New(rand.NewPCG(seed, 99)), seed%2 == 0
			p := &purse{left: tokens, delay: func(int) (time.Duration, error) {
				if failing && random.IntN(20) == 0 {
					return 0, errors.New("down")
				}
				return time.Duration(random.IntN(6)) * time.Millisecond, nil
			}}
			c := newClient(t, p)
			kept := c.crowd(t, seed)
			if a := c.find(c.target, c.clock.Now()); c.queue.senders.Load() != 0 || a != nil && (a.view.Load().round.claimed.Load() || a.waiting.Load() != 0) {
				t.Fatalf("seed %d: an idle node has a sender, a round or a waiter", seed)
			}
			p.mu.Lock()
			lossy := failing // a refund that fails is not tried again
			failing = false
			p.mu.Unlock()
			for range tokens + 1 {
				if c.take(t.Context()) != nil {
					kept++
				}
				time.Sleep(10 * time.Millisecond)
			}
			if time.Sleep(time.Second); kept > tokens || kept < tokens && !lossy {
				t.Fatalf("seed %d: %d of %d tokens were admitted", seed, kept, tokens)
			}
		})
	}
}

func TestADenialThatARefundOvertakesIsNotRemembered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const denied = 2
		c := newClient(t, &purse{left: 1, delay: func(exchange int) (time.Duration, error) {
			if exchange == denied {
				return 10 * time.Millisecond, nil
			}
			return 0, nil
		}})
		grant := c.take(t.Context())
		go c.take(t.Context())
		synctest.Wait()
		grant.Refund(new(Caller), 1)
		time.Sleep(20 * time.Millisecond)
		if c.take(t.Context()) == nil {
			t.Error("the token that was refunded is denied")
		}
	})
}

func TestACallerWhoIsDeniedSpendsTheLeaseThatTookTheLastTokens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const tokens, first = 40, 20
		c := newClient(t, &purse{left: tokens, delay: func(int) (time.Duration, error) { return 0, nil }})
		admitted := 0
		for _, size := range []int{first, 2 * maxBatch} {
			var b Batch
			for range size {
				c.Add(&b, c.target, new(prefetch.Key))
			}
			c.Send(new(Caller), &b, func(_ int, outcome Outcome, a Answer) {
				if outcome == Answered && a.RetryAfter == 0 {
					admitted++
				}
			})
			synctest.Wait()
		}
		if admitted != tokens {
			t.Errorf("%d of %d tokens were admitted", admitted, tokens)
		}
	})
}

func TestAChainThatIsJoinedStaysInOneBatch(t *testing.T) {
	q, jobs := &queue{send: func() {}}, make([]job, maxBatch+10)
	for i := range jobs {
		jobs[i].joined = i >= maxBatch-2 && i < maxBatch+2
		q.push(&jobs[i])
	}
	if batch := q.pop(nil); len(batch) != maxBatch+3 {
		t.Errorf("the batch has %d jobs, want %d", len(batch), maxBatch+3)
	}
}

func TestACallersClockCountsFromStart(t *testing.T) {
	atDesk(t, func(d *desk) {
		var anchored atomic.Bool
		d.clock = clock.From(time.Now, func(time.Time) { anchored.Store(true) })
		defer d.Close()
		if d.Start(); !anchored.Load() {
			d.Error("the first reading is left to whoever comes first")
		}
	})
}
