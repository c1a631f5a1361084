package history

import "github.com/weir/weir/approx"

// An Addition is a call to a sketch and its answer.
type Addition struct {
	N        uint64 // 0 only reads
	At       int64  // when it took effect: the time given, or a later one
	Estimate uint64 // afterwards
}

// A Sketch is a sketch that logs its calls.
type Sketch struct {
	*approx.Sketch
	Log[Addition]
}

// Add adds to a key on condition that its estimate still holds, as a limiter does.
func (s *Sketch) Add(key, n uint64, now int64) {
	begin := s.begin()
	var reading approx.Reading
	for added := false; !added; added = reading.Add(n) {
		s.Read(&reading, key, now)
	}
	s.add(Call[Addition]{key, Addition{n, reading.At, reading.Total()}, begin, s.end()})
}

// Absorb calls [approx.Sketch.Absorb] on a sketch that holds n for a key, to which
// nothing else may add.
func (s *Sketch) Absorb(from *approx.Sketch, key, n uint64, now int64) {
	s.Record(key, func() Addition {
		s.Sketch.Absorb(from, now, now, func(amount uint64) uint64 { return amount })
		return Addition{n, now, n}
	})
}

// AskEmpty calls [approx.Sketch.Empty], and logs a yes as an estimate of 0 for the key.
func (s *Sketch) AskEmpty(key uint64, now int64) {
	if begin := s.begin(); s.Empty(now) {
		s.add(Call[Addition]{key, Addition{At: now}, begin, s.end()})
	}
}

// A tally is what one key has really added, laid out as an [approx.Estimate].
type tally struct{ approx.Estimate }

func (t tally) at(now int64, cfg approx.Config) tally {
	for ; t.At < now && t.Total() > 0; t.At++ {
		if cfg.Keep == 0 {
			t.Amounts[0] -= min(cfg.Drain, t.Amounts[0])
			continue
		}
		copy(t.Amounts[1:cfg.Keep], t.Amounts[:])
		t.Amounts[0] = 0
	}
	t.At = max(t.At, now)
	return t
}

// NewSketchChecker returns a checker of [Sketch] histories. No estimate may be
// below the key's true amount, so of two additions one must have seen the other.
func NewSketchChecker(cfg approx.Config) *Checker[Addition] {
	step := func(old tally, a Addition) []tally {
		next := old.at(a.At, cfg)
		next.Amounts[0] += a.N
		switch {
		case a.Estimate < next.Total():
			return nil
		case a.N == 0:
			return []tally{old}
		case cfg.Keep > 0 && a.At < old.At: // it would count in a unit that is over
			return nil
		}
		return []tally{next}
	}
	return newChecker(tally{}, step, func(a, b tally) bool { return a == b })
}
