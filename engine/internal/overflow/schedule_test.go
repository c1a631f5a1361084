//go:build schedule

package overflow_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/weir/weir/engine/internal/overflow"
	"github.com/weir/weir/fuzz/schedule"
)

// scheduledPoolBytes holds a few sketches of the minimum size.
const scheduledPoolBytes = 4 << 10

func exploreSchedules(t *testing.T, preemptions int, program schedule.Program) {
	for _, search := range []func() (int, error){
		func() (int, error) { return schedule.Shuffle(program, 500) },
		func() (int, error) { return schedule.Rotate(program, 200) },
		func() (int, error) { return schedule.Preempt(program, preemptions) },
	} {
		if _, err := search(); err != nil {
			t.Fatal(err)
		}
	}
}

func checkPoolBalance(s *overflow.Store) error {
	if s.Release(); s.Pool.FreeBytes() != scheduledPoolBytes {
		return fmt.Errorf("FreeBytes = %d after Release, expected %d", s.Pool.FreeBytes(), scheduledPoolBytes)
	}
	return nil
}

func TestStore_ScheduledChargesInTwoClasses(t *testing.T) {
	window, bucket := newLimit(fixedWindow, 1, time.Hour), newLimit(tokenBucket, 1, time.Hour)
	for _, sketchesExist := range []bool{false, true} {
		exploreSchedules(t, 2, func() ([]func(), func() error) {
			s := newStore(scheduledPoolBytes)
			if sketchesExist {
				charge(s, window, 2, 1, 0)
				charge(s, bucket, 3, 1, 0)
			}
			var first, second decision
			return []func(){func() { first = charge(s, window, 1, 1, 0) }, func() { second = charge(s, bucket, 1, 1, 0) }}, func() error {
				if first.allowed && second.allowed {
					return fmt.Errorf("both charges passed a capacity of 1: %+v, %+v", first, second)
				}
				return checkPoolBalance(s)
			}
		})
	}
}

func TestStore_ScheduledChargeDuringSweep(t *testing.T) {
	limit := newLimit(tokenBucket, 1, time.Hour)
	exploreSchedules(t, 2, func() ([]func(), func() error) {
		s := newStore(scheduledPoolBytes)
		charge(s, limit, 2, 1, 0)
		var d decision
		return []func(){func() { d = charge(s, limit, 1, 1, 3*hour) }, func() { s.Sweep(3 * hour) }}, func() error {
			if used := readUsed(s, limit, 1, 3*hour); d.allowed && used == 0 {
				return fmt.Errorf("the sweep dropped the charge %+v", d)
			}
			return checkPoolBalance(s)
		}
	})
}

func TestStore_ScheduledMergeDuringSweep(t *testing.T) {
	from, to := newLimit(fixedWindow, 5, time.Minute), newLimit(fixedWindow, 5, time.Hour)
	exploreSchedules(t, 1, func() ([]func(), func() error) {
		s := newStore(scheduledPoolBytes)
		charge(s, from, 1, 3, 0)
		return []func(){func() { s.Merge(from, to, false, 0) }, func() { s.Sweep(0) }}, func() error {
			if used := readUsed(s, to, 1, hour/2); used != 3 {
				return fmt.Errorf("usage = %d after Merge, expected 3", used)
			}
			return checkPoolBalance(s)
		}
	})
}
