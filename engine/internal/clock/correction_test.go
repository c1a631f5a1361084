package clock

import (
	"testing"
	"time"
)

// A wallMachine adds a wall clock to a [machine].
type wallMachine struct {
	*machine
	offset int64
	// readErrors are added to the next readings, as if those were preempted.
	readErrors []time.Duration
	readCount  int
}

func runOnEachSource(t *testing.T, test func(t *testing.T, m *wallMachine, readTime func() int64)) {
	for _, name := range []string{"counter", "portable"} {
		t.Run(name, func(t *testing.T) {
			m := &wallMachine{machine: calibrated(t)}
			m.watchWall(0, func() (int64, int64, bool) {
				m.readCount++
				wall := m.nanos + m.offset
				if len(m.readErrors) > 0 {
					wall, m.readErrors = wall+int64(m.readErrors[0]), m.readErrors[1:]
				}
				return wall, m.nanos, true
			})
			if m.counted = name == "counter"; m.counted {
				test(t, m, m.now)
			} else {
				test(t, m, m.Exact)
			}
		})
	}
}

func TestCorrection_AppliesToTheReadingThatDetectsIt(t *testing.T) {
	runOnEachSource(t, func(t *testing.T, m *wallMachine, readTime func() int64) {
		for i, step := range []time.Duration{time.Hour, -2 * time.Hour, 30 * time.Millisecond} {
			before := readTime()
			m.offset += int64(step)
			m.pass(time.Millisecond)
			now := readTime()
			c := m.corrections.loadLatest()
			if c.Ordinal() != uint64(i+1) || c.Zero() != m.offset || c.At() <= before || c.At() > now || m.Ceiling() < now {
				t.Fatalf("step %v, read at %d: correction %d at %d with zero %d", step, now, c.Ordinal(), c.At(), c.Zero())
			}
		}
	})
}

func TestCorrection_IgnoresSmallStepsAndPreemptedReadings(t *testing.T) {
	runOnEachSource(t, func(t *testing.T, m *wallMachine, readTime func() int64) {
		m.offset, m.readErrors = int64(10*time.Millisecond), []time.Duration{-time.Second, 0, -time.Second, -2 * time.Second}
		for range 10_000 {
			m.pass(10 * time.Microsecond)
			readTime()
		}
		if count := m.corrections.loadLatest().Ordinal(); count != 0 {
			t.Errorf("%d corrections, expected 0", count)
		}
		if m.readCount < 150 || m.readCount > 220 {
			t.Errorf("%d wall readings in 100 ms, expected about two a millisecond", m.readCount)
		}
	})
}

func TestWall_ExcludesEarlierCorrections(t *testing.T) {
	s, offset := Portable(), time.Duration(0)
	s.watchWall(s.start.UnixNano(), func() (int64, int64, bool) { return s.start.Add(offset).UnixNano(), 0, true })
	older := s.NewWall()
	offset = time.Hour
	newer := s.NewWall()
	if older.CorrectionCount() != 1 || newer.CorrectionCount() != 0 || newer.Start().Next() != nil {
		t.Errorf("%d and %d corrections, expected 1 and 0", older.CorrectionCount(), newer.CorrectionCount())
	}
	if expected := s.start.Round(0).Add(time.Hour + 5); !older.Date(5).Equal(expected) || !newer.Date(5).Equal(expected) {
		t.Errorf("dates %v and %v, expected %v", older.Date(5), newer.Date(5), expected)
	}
}
