package overflow_test

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/weir/weir/engine/internal/overflow"
)

type admission struct {
	at, departure int64
	cost          uint64
}

// compareProducts compares a×b with c×d.
func compareProducts(a, b, c, d int64) int {
	return new(big.Int).Mul(big.NewInt(a), big.NewInt(b)).Cmp(new(big.Int).Mul(big.NewInt(c), big.NewInt(d)))
}

// obeysLimit checks the last admission against all earlier ones, by the algorithm's definition.
func obeysLimit(limit *overflow.Limit, record []admission) bool {
	last, period, capacity := record[len(record)-1], int64(limit.Period), int64(limit.Capacity)
	var total, previousWindow int64
	for _, a := range slices.Backward(record) {
		switch age := limit.Grid.Step(last.at) - limit.Grid.Step(a.at); {
		case limit.Span == 0:
			if total += int64(a.cost); compareProducts(total-capacity, period, age, limit.Count) > 0 {
				return false
			}
		case limit.Weighted && age == 1:
			previousWindow += int64(a.cost)
		case age < limit.Span:
			total += int64(a.cost)
		}
	}
	if limit.Queues && len(record) > 1 {
		// Departures are rounded up to a nanosecond.
		before := record[len(record)-2]
		return compareProducts(last.departure-before.departure+1, limit.Count, int64(before.cost), period) > 0
	}
	return limit.Span == 0 || compareProducts(previousWindow, period-last.at%period, capacity-total, period) <= 0
}

func TestStore_ObeysLimitsAndRetryAfter(t *testing.T) {
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 0))
		period := []time.Duration{60 * time.Microsecond, 3 * time.Second, time.Hour}[random.IntN(3)]
		limits := make([]*overflow.Limit, 1+random.IntN(4))
		for i := range limits {
			count := 1 + random.Int64N([]int64{7, 7, 100, 1e5, 1e9}[random.IntN(5)])
			limits[i] = newLimit(algorithms[random.IntN(len(algorithms))], count, period*time.Duration(1+random.IntN(2)))
			limits[i].ExactRate = random.IntN(2) == 0
		}
		s, keyCount := newStore([]int64{0, 16 << 10, 256 << 10}[random.IntN(3)]), []int{1, 3, 200}[random.IntN(3)]
		records := map[[2]int][]admission{}
		var now int64
		for range 500 {
			index, key := random.IntN(len(limits)), random.IntN(1+random.IntN(keyCount))
			limit := limits[index]
			switch random.IntN(40) {
			case 0:
				s.Sweep(now)
			case 1:
				s.Merge(limits[random.IntN(len(limits))], limit, false, now)
			case 2, 3, 4:
				now += random.Int64N(int64(period) >> random.IntN(8))
			}
			cost := 1 + random.Uint64N(1+random.Uint64N(limit.Capacity))
			d := charge(s, limit, key, cost, now)
			var r overflow.Reading
			if !d.allowed && !d.noMemory && random.IntN(4) == 0 {
				now += int64(d.retryAfter)
				if evaluate(&r, s, limit, key, cost, now-1).allowed {
					t.Fatalf("seed %d: admitted 1 ns before retryAfter", seed)
				}
				if d = charge(s, limit, key, cost, now); d.retryAfter != 0 {
					t.Fatalf("seed %d: denied at retryAfter: %+v", seed, d)
				}
			}
			if !d.allowed {
				continue
			}
			id := [2]int{index, key}
			if records[id] = append(records[id], admission{now, now + int64(d.delay), cost}); !obeysLimit(limit, records[id]) {
				t.Fatalf("seed %d: admissions %v exceed limit %+v", seed, records[id], limit)
			}
			if after := evaluate(&r, s, limit, key, 0, now); after.remaining != d.remaining || after.resetAfter != d.resetAfter {
				t.Fatalf("seed %d: the charge returned %+v, but the key then reads %+v", seed, d, after)
			}
		}
	}
}

// Each key alternates between two classes, among enough keys to share cells and force growth.
func TestStore_CountsUsageAcrossClassesOfOneWindow(t *testing.T) {
	for _, algorithm := range []string{fixedWindow, slidingWindow, slidingLog, slidingCounter} {
		random := rand.New(rand.NewPCG(1, 0))
		s, limits := newStore(16<<10), []*overflow.Limit{newLimit(algorithm, 7, time.Hour), newLimit(algorithm, 8, time.Hour)}
		records := map[int][]admission{}
		for i := range int64(40_000) {
			key, limit, now, cost := random.IntN(300), limits[random.IntN(2)], i*int64(5*time.Second), 1+random.Uint64N(5)
			if charge(s, limit, key, cost, now).allowed {
				if records[key] = append(records[key], admission{at: now, cost: cost}); !obeysLimit(limit, records[key]) {
					t.Fatalf("%s: admissions %v exceed the limit", algorithm, records[key])
				}
			}
		}
	}
}
