package history

import "slices"

// Record logs a call on a key, whose operation includes its result.
func (l *Log[Op]) Record(key uint64, call func() Op) {
	begin := l.begin()
	op := call()
	l.add(Call[Op]{key, op, begin, l.end()})
}

// NewReplayChecker returns a checker whose model is the system itself, used by one
// goroutine. It finds whatever only concurrency brings about.
//
// follows runs some operations on a fresh system, and reports whether next could
// have had its result after them. One that is idle may come anywhere, and is not run.
func NewReplayChecker[Op comparable](follows func(earlier []Op, next Op) bool, idle func(Op) bool) *Checker[Op] {
	step := func(earlier []Op, next Op) [][]Op {
		switch {
		case idle(next):
			return [][]Op{earlier}
		case follows(earlier, next):
			return [][]Op{append(slices.Clip(earlier), next)}
		}
		return nil
	}
	return newChecker(nil, step, slices.Equal[[]Op])
}
