package engine

import (
	"context"
	"sync"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine/internal/clock"
)

// waiters are the callers who have a time to come on a limiter's keys.
type waiters struct {
	// lineCount spares settlements the lock while nobody sleeps. A line is counted before
	// any of it is booked. The atomics come first, for their alignment on 32-bit platforms.
	lineCount atomic.Int64
	// reservedUntil is the latest time of any reservation. Those are in no line, where
	// one that its caller has dropped would take up memory.
	reservedUntil atomic.Int64

	mu    sync.Mutex // guards the lines, and every waiter in them
	lines map[uint64]*line
}

func (ws *waiters) reserved(now int64) bool { return now < ws.reservedUntil.Load() }

func (ws *waiters) reserveUntil(then int64) { clock.Raise(&ws.reservedUntil, then) }

// mayBeBehind reports whether a key that is booked ahead may hold somebody's time,
// and not only debt.
func (ws *waiters) mayBeBehind(locked bool, now int64) bool {
	return ws.reserved(now) || !locked && ws.lineCount.Load() > 0
}

// wait takes up a request that was denied for want of patience, or that is to wait.
func (ws *waiters) wait(ctx context.Context, req request, first result) (result, error) {
	if req.verb == take {
		req.verb = rejoin
	}
	w := &waiter{ctx: ctx, req: req, result: first, woken: make(chan struct{}, 1)}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	l := ws.lineFor(first.fingerprint)
	place := l.join(w)
	for !w.mayReturn() && ctx.Err() == nil {
		ws.mu.Unlock()
		select {
		case <-w.woken:
		case <-ctx.Done():
		}
		ws.mu.Lock()
		if l.asker == place {
			l.book()
		} else if w.stage == booked && !w.isDue() { // its clock has gone back
			w.setAlarm()
		}
	}
	now := w.rule.clock.Exact()
	res, err := w.finish(first.now, now)
	l.leave(place, now)
	ws.remind(l, first.receipt)
	ws.dropIfEmpty(first.fingerprint)
	return res, err
}

func (ws *waiters) lineFor(fingerprint uint64) *line {
	if ws.lines == nil {
		ws.lines = map[uint64]*line{}
	}
	if ws.lines[fingerprint] == nil {
		ws.lines[fingerprint] = new(line)
		ws.lineCount.Inc()
	}
	return ws.lines[fingerprint]
}

func (ws *waiters) dropIfEmpty(fingerprint uint64) {
	if l := ws.lines[fingerprint]; l != nil && l.Len() == 0 {
		if delete(ws.lines, fingerprint); ws.lineCount.Dec() == 0 {
			ws.lines = nil // a map never shrinks
		}
	}
}

// remind has a line make the changes that it has saved up, should no other come.
func (ws *waiters) remind(l *line, key receipt) {
	if l.reminded || l.changes() == 0 {
		return
	}
	l.reminded = true
	key.rule.core.timers.AfterFunc(l.rest(), func() {
		ws.mu.Lock()
		defer ws.mu.Unlock()
		if l.reminded = false; l.changes() > 0 {
			l.unbook()
			l.book()
			ws.dropIfEmpty(key.fingerprint)
		}
	})
}

// settle puts a settlement before its key's waiters. One that is saved up counts as given.
func (ws *waiters) settle(s *settlement) (given bool, err error) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	l := ws.lines[s.fingerprint]
	if l == nil {
		return s.apply(true)
	}
	if l.settlements = append(l.settlements, *s); !l.needsRebooking(s.rule.clock.Exact()) {
		ws.remind(l, s.receipt)
		return true, nil
	}
	defer l.book()
	last := l.unbook()
	return last.given, last.err
}

// unbookKey unbooks all the waiters of a key that is to be reset. Until bookAgain is
// called, no waiter comes or goes.
func (ws *waiters) unbookKey(fingerprint uint64) (bookAgain func()) {
	ws.mu.Lock()
	l := ws.lines[fingerprint]
	if l == nil {
		return ws.mu.Unlock
	}
	l.unbook()
	l.forget()
	return func() {
		defer ws.mu.Unlock()
		l.book()
	}
}

// unbookAll takes back what it can of every key's bookings, until bookAgain is called.
func (ws *waiters) unbookAll() (bookAgain func()) {
	ws.mu.Lock()
	for _, l := range ws.lines {
		l.unbook()
	}
	return func() {
		defer ws.mu.Unlock()
		for _, l := range ws.lines {
			l.book()
		}
	}
}

// bookAgain has every key's waiters book at the pace that is now in force, a key at a time.
func (ws *waiters) bookAgain() {
	if ws.lineCount.Load() == 0 {
		return
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, l := range ws.lines {
		l.unbook()
		l.book()
	}
}
