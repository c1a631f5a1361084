package engine_test

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

// A stressRound changes keys' limits, which all have one capacity, under concurrent requests.
type stressRound struct {
	limiter *engine.Limiter[int]
	limits  []engine.Limit
	// selections has each key's index in limits, or one past them for the default limit.
	selections, usage [64]atomic.Int64
	tickets           chan stressTicket
}

type stressTicket struct {
	engine.Ticket
	key int
}

const stressCapacity, stressCost = 40, 2

func (s *stressRound) selectLimit(key int) engine.Limit {
	if index := int(s.selections[key%len(s.selections)].Load()); index < len(s.limits) {
		return s.limits[index]
	}
	return engine.Limit{}
}

func (s *stressRound) runStep(ctx context.Context, random *rand.Rand) {
	switch key, operation := random.IntN(len(s.usage)), random.IntN(100); {
	case operation == 0:
		_ = s.limiter.SetLimit(s.limits[random.IntN(len(s.limits))]) // they are valid
	case operation < 15:
		s.selections[key].Store(random.Int64N(2 * int64(len(s.limits))))
	case operation < 25:
		s.limiter.Allow(len(s.usage) + random.IntN(1<<20))
	case operation < 50:
		if s.limiter.Allow(key) {
			s.usage[key].Add(1)
		}
	case operation < 75:
		if ticket, _ := s.limiter.Acquire(ctx, key, stressCost); ticket.Allowed {
			s.usage[key].Add(stressCost)
			s.tickets <- stressTicket{ticket, key}
			s.tickets <- stressTicket{ticket, key}
		}
	default:
		select {
		case held := <-s.tickets:
			if held.Cancel() {
				s.usage[held.key].Add(-stressCost)
			}
		default:
		}
	}
}

func TestAccounting_HoldsUnderConcurrentChangesAndTicketCopies(t *testing.T) {
	const goroutineCount, stepCount = 4, 1500
	for seed := range uint64(30) {
		s := &stressRound{tickets: make(chan stressTicket, 2*goroutineCount*stepCount), limits: []engine.Limit{
			engine.TokenBucket(stressCapacity, time.Hour), engine.TokenBucket(1, time.Hour).WithBurst(stressCapacity),
			engine.FixedWindow(stressCapacity, time.Hour), engine.SlidingLog(stressCapacity, time.Hour), engine.SlidingCounter(stressCapacity, time.Hour),
		}}
		s.limiter, _ = openWithFakeClock(t, engine.Config[int]{Limit: s.limits[0], LimitFunc: s.selectLimit, MaxBytes: []int64{32 << 10, 8 << 20}[seed%2]})
		var group sync.WaitGroup
		for index := range uint64(goroutineCount) {
			group.Go(func() {
				random := rand.New(rand.NewPCG(seed, index))
				for range stepCount {
					s.runStep(t.Context(), random)
				}
			})
		}
		group.Wait()
		for key := range s.usage {
			requireInRange(t, "units admitted", s.usage[key].Load()+drainCapacity(s.limiter, key), 0, stressCapacity)
		}
	}
}
