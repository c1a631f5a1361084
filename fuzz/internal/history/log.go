// Package history records concurrent calls to a table or a limiter, and checks
// that they are linearizable: that for each key some order of the calls, in
// which none precedes one that returned before it began, fits a sequential model.
package history

import (
	"sync"

	"go.uber.org/atomic"
)

// A Call is one operation on a key, with its result and its span in logical time.
type Call[Op comparable] struct {
	Key        uint64
	Op         Op
	Begin, End int64
}

// A Log collects calls. It is safe for concurrent use.
type Log[Op comparable] struct {
	// returns is the logical clock. Being an atomic, it also makes the test
	// scheduler try both orders of a return and another goroutine's call.
	returns atomic.Int32
	mu      sync.Mutex
	calls   []Call[Op]
}

// Calls returns the calls so far. None may be in flight.
func (l *Log[Op]) Calls() []Call[Op] { return l.calls }

// Calls begin at odd times and end at even ones, so that no two spans just touch.
func (l *Log[Op]) begin() int64 { return 2*int64(l.returns.Load()) + 1 }
func (l *Log[Op]) end() int64   { return 2 * int64(l.returns.Inc()) }

func (l *Log[Op]) add(call Call[Op]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.calls = append(l.calls, call)
}
