package fuzz

import (
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

// meddledKeys is how many keys have tickets, and are reset.
const meddledKeys = 4

// A meddler mixes audited traffic with bookings, settling and changes of limit.
type meddler struct {
	*traffic
	audit   *audit
	recipe  recipe
	tickets []auditedTicket
	// calm leaves the traffic alone, which lets a key's history grow long.
	calm bool
	// cold means that a key which is as new may still hold its initial usage.
	cold       bool
	sketchOnly bool
}

type auditedTicket struct {
	real *engine.Ticket
	*grant
}

func newMeddler(t *testing.T, sc scenario, cfg engine.Config[int64], s *script) *meddler {
	m := &meddler{audit: newAudit(sc, cfg), recipe: sc.recipe, calm: s.below(4) == 0, cold: cfg.InitialUsage > 0, sketchOnly: cfg.SketchOnly}
	m.traffic = newTraffic(t, sc, cfg, m.audit)
	t.Cleanup(func() { m.check(m.audit.countBookings(math.MaxInt64 - 1)) })
	return m
}

func (m *meddler) check(err error) {
	if err != nil && !m.t.Failed() {
		m.t.Fatalf("at %v: %v", m.now, err)
	}
}

func (m *meddler) play(s *script) {
	if m.calm || s.below(2) == 0 {
		m.traffic.play(s)
		return
	}
	m.check(m.audit.countBookings(m.now))
	m.mayLackMemory = m.audit.hasMemoryCap
	key := s.magnitude(2)
	switch s.below(16) {
	case 0, 1, 2, 3, 4, 5:
		m.reserve(key, pickCost(s, m.limit))
	case 6, 7:
		cost, gap := 1+m.limit.Burst()>>(3+s.below(8)), m.limit.Period()>>(4+s.below(4))
		for range s.below(24) {
			m.reserve(key, cost)
			m.advance(min(gap, month))
		}
	case 8, 9, 10, 11:
		m.use(s)
	case 12:
		m.reset(key)
	default:
		m.setLimit(m.recipe.varied(s).limit())
	}
	// A key that has been given too much room shows it only if it asks.
	m.take(key, m.take(key, 0).Remaining*s.below(2))
}

func (m *meddler) reserve(key, cost int64) {
	t := m.limiter.Reserve(key, cost)
	m.t.Logf("at %d, Reserve(%d, %d) = %+v", m.now, key, cost, t.Decision)
	g, err := m.audit.judgeReserve(request{m.now, key, cost}, t.Decision)
	if m.check(err); t.Allowed {
		m.tickets = append(m.tickets, auditedTicket{&t, g})
	}
}

func (m *meddler) use(s *script) {
	if len(m.tickets) == 0 {
		return
	}
	i := max(len(m.tickets)-1-int(s.magnitude(5)), 0)
	t := m.tickets[i]
	m.tickets = slices.Delete(m.tickets, i, i+1)
	cost := settledCost(s, t.cost, m.limit)
	m.t.Logf("at %d, %+v is settled at %d", m.now, t.request, cost)
	if cost < 0 {
		t.real.Cancel()
	} else if err := t.real.Settle(cost); !m.audit.hasMemoryCap || !errors.Is(err, engine.ErrNoMemory) {
		m.check(err)
	}
	m.audit.settle(t.grant, max(cost, 0), m.now)
	m.take(t.key, 0)
}

func (m *meddler) reset(key int64) {
	m.t.Logf("at %d, Reset(%d)", m.now, key)
	m.audit.reset(key)
	asNew := m.limiter.Reset(key)
	// The key's record, or a limit that counts nothing, hides what the sketch holds of it.
	mayHideSketch := m.audit.hasSketch && (!m.sketchOnly || m.limit.Count() == 0)
	if d := m.take(key, 0); asNew != (d.ResetAfter == 0) && !m.cold && (asNew || !mayHideSketch) {
		m.t.Fatalf("Reset = %t, and left %+v", asNew, d)
	}
	for _, t := range m.tickets {
		if t.key == key {
			t.state = invalidated
		}
	}
}

func (m *meddler) setLimit(limit engine.Limit) {
	// A bucket that takes a century to refill counts time coarsely, and may date a change a tick early.
	if !isExact(limit) && unitTime(limit) > 100*year/time.Duration(limit.Burst()) && isBucket(limit) {
		return
	}
	m.t.Logf("at %d, SetLimit(%v)", m.now, limit)
	m.check(m.limiter.SetLimit(limit))
	m.check(m.audit.setLimit(limit, m.now, func(key int64) int64 { return m.limiter.Peek(key, 0).Remaining }))
	m.limit, m.mayBeClamped = limit, m.audit.hasMemoryCap && isBucket(limit)
}
