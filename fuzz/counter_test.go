package fuzz

import (
	"math"
	"testing"
	"time"

	"github.com/weir/weir/approx"
)

// A count is at least what its key added in the last window, and at most what
// all keys added in a third more than that.
func FuzzCounter(f *testing.F) {
	addScripts(f, 100, 800)
	f.Fuzz(func(t *testing.T, choices []byte) {
		s := (*script)(&choices)
		window := 1 + time.Duration(oneOf(s, s.below(10), s.magnitude(52)))
		counter, err := approx.NewCounter[int64](window, approx.Size{MaxBytes: approx.MinBytes + s.magnitude(16)})
		if err != nil {
			t.Fatal(err)
		}
		third := (window + 2) / 3 // rounded up to a nanosecond, so four are a little over 4/3
		now, keyCount := time.Duration(s.magnitude(61)), oneOf[int64](s, 1, 4, 200)
		var all []request
		byKey := map[int64][]request{}
		for s.more() {
			step := oneOf(s, 0, 0, 1, third, window-1, 4*third, window>>s.below(8), third-1-now%third)
			now = min(now+step, 280*year)
			key, at := s.below(keyCount), time.Unix(0, int64(now))
			got := counter.Count(key, at)
			if s.below(2) == 0 {
				r := request{now, key, oneOf(s, 1, s.magnitude(20), s.magnitude(62), math.MaxInt64)}
				all, byKey[key] = append(all, r), append(byKey[key], r)
				got = counter.Add(key, uint64(r.cost), at)
			}
			least, most := min(totalAfter(byKey[key], now-window), approx.MaxKept), totalAfter(all, now-4*third)
			if got < least || got > most {
				t.Fatalf("window %v: at %d, key %d counts %d, want %d to %d", window, now, key, got, least, most)
			}
		}
	})
}

// totalAfter saturates.
func totalAfter(requests []request, after time.Duration) (total uint64) {
	for _, r := range requests {
		if r.now > after {
			total += min(uint64(r.cost), math.MaxUint64-total)
		}
	}
	return total
}
