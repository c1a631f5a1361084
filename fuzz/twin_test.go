package fuzz

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/model"
)

const (
	twinKeys = 4
	noPlan   = ""
)

// A twin is a limiter with ample memory and exact limits, and the model that it
// must equal.
type twin struct {
	t       *testing.T
	name    string
	limiter *engine.Limiter[int64]
	clock   *engine.FakeClock
	start   time.Time
	planOf  [twinKeys]string
	// limits has each plan's, and the default under noPlan.
	limits map[string]engine.Limit
	// moveCounts has how often each key has moved to another plan.
	moveCounts [twinKeys]int
	twinState
	// wallet receives the tickets of waiters.
	wallet wallet
}

// A twinState is the model of a limiter's keys. A step is tried on a copy, and is skipped if
// the model cannot predict it.
type twinState struct {
	keys    [twinKeys]model.Key
	waiters []waiter // oldest first
	// reservedUntil is the latest time of a reservation, or of a waiter that could not be moved.
	reservedUntil time.Duration
}

func newTwin(t *testing.T, name string, limit engine.Limit, clock *engine.FakeClock) *twin {
	m := &twin{t: t, name: name, clock: clock, start: clock.Now(), wallet: wallet{t: t}, limits: map[string]engine.Limit{noPlan: limit}}
	for key := range m.keys {
		m.keys[key] = model.New(limit, m.start)
	}
	planOf := func(key int64) string { return m.planOf[uint64(key)%twinKeys] }
	m.limiter = newLimiter(t, engine.Config[int64]{Name: name, Limit: limit, Clock: clock, Plan: planOf})
	m.verify()
	return m
}

func (m *twin) now() time.Duration { return m.clock.Now().Sub(m.start) }

// pause moves the clock, but stays far from the end of time.
func (m *twin) pause(d time.Duration) { m.clock.Advance(clamp(d, 0, max(100*year-m.now(), 0))) }

// key returns the model of a key, brought up to now.
func (m *twin) key(key int64) *model.Key {
	m.keys[key] = m.keys[key].At(m.now())
	return &m.keys[key]
}

// copyState returns a copy of the model, brought up to now.
func (m *twin) copyState() twinState {
	for key := range int64(twinKeys) {
		m.key(key)
	}
	state := m.twinState
	state.waiters = slices.Clone(state.waiters)
	return state
}

// isInRange reports whether a key's debt is quick to model, and neither that nor its times
// can saturate. Steps that would go further are left to the audit.
func isInRange(k model.Key) bool {
	maxInstallments := int64(16)
	for _, zone := range []string{"Pacific/Apia", "Pacific/Kiritimati", "Pacific/Kwajalein"} {
		if strings.HasSuffix(k.Limit().String(), zone) {
			maxInstallments = 0 // the limiter charges an installment to the day that these zones skipped
		}
	}
	return k.CountInstallments() <= maxInstallments && !k.ExceedsMaxDebt() && k.Peek(0).ResetAfter <= 100*year
}

// logf keeps a record of the calls, which is the repro if one fails.
func (m *twin) logf(format string, a, b int64) {
	m.t.Helper()
	m.t.Logf("at %d, %s: "+format, m.now(), m.name, a, b)
}

// expect compares a decision with the model's.
func (m *twin) expect(got, want engine.Decision) {
	m.t.Helper()
	if want.Name = m.name; got != want {
		m.t.Fatalf("\n got %+v\nwant %+v", got, want)
	}
}

// verify compares every key's balance, and the waits that show how it is spread.
func (m *twin) verify() {
	m.t.Helper()
	for key := range int64(twinKeys) {
		m.verifyKey(key)
	}
}

func (m *twin) verifyKey(key int64) {
	m.t.Helper()
	k := m.key(key)
	m.peek(key, 1)
	m.peek(key, k.Limit().Burst()/2)
}

func (m *twin) peek(key, cost int64) engine.Decision {
	m.t.Helper()
	k := m.key(key)
	got, want := m.limiter.Peek(key, cost), k.Peek(cost)
	if want.Name = m.name; got != want {
		m.logf("Peek(%d, %d)", key, cost)
		m.expect(got, want)
	}
	return got
}

func (m *twin) allow(key int64) {
	m.t.Logf("at %d, %s: Allow(%d)", m.now(), m.name, key)
	k := m.key(key)
	want := k.Allows()
	if got := m.limiter.Allow(key); got != want {
		m.t.Fatalf("Allow = %t", got)
	}
	if want {
		*k = k.Charged(1)
	}
}

func (m *twin) take(key, cost int64) {
	m.logf("Take(%d, %d)", key, cost)
	k := m.key(key)
	var want engine.Decision
	*k, want = k.Take(cost)
	m.expect(m.limiter.Take(key, cost), want)
}

// reserve returns nil if the booking would be out of range.
func (m *twin) reserve(key, cost int64) *ticket {
	k := m.key(key)
	next, charge, want := k.Reserve(cost)
	if !isInRange(next) {
		return nil
	}
	m.logf("Reserve(%d, %d)", key, cost)
	if *k = next; cost > 0 && !queues(k.Limit()) {
		m.reservedUntil = max(m.reservedUntil, m.now()+want.Delay)
	}
	got := m.limiter.Reserve(key, cost)
	m.expect(got.Decision, want)
	return &ticket{real: &got, cost: cost, held: want.Allowed, claims: []claim{m.newClaim(key, charge)}}
}

// reset returns false if the key's waiters would then book it out of range.
func (m *twin) reset(key int64) (ok bool) {
	next := m.copyState()
	if !next.beforeWaiters(key, true, func(k model.Key) (model.Key, bool) { return k.Reset(), true }) {
		return false
	}
	m.t.Logf("%s: Reset(%d)", m.name, key)
	if m.twinState = next; !m.limiter.Reset(key) {
		m.t.Fatal("Reset = false, with no sketch")
	}
	return true
}
