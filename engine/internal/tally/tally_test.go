package tally

import (
	"sync"
	"testing"

	"github.com/weir/weir/engine/internal/cpu"
)

func TestCountsAreExactWhileItSpreads(t *testing.T) {
	const callers, calls = 8, 100_000
	for name, processor := range map[string]func() cpu.Processor{"their own": cpu.Current, "one": func() cpu.Processor { return 1 }} {
		var tally Tally
		tally.Init(2)
		var all sync.WaitGroup
		for range callers {
			all.Go(func() {
				for i := range calls {
					if i == calls/2 {
						tally.Spread()
					}
					stripe := tally.Stripe(processor())
					outer, inner := stripe.Hold(), stripe.Hold()
					inner.Count(i%4 == 0)
					stripe.Add(Kinds-1, 3)
					outer.Count(true)
				}
			})
		}
		all.Wait()
		const each = callers * calls
		if got, want := tally.Sums(), [Kinds]int64{each * 5 / 4, each * 3 / 4, Kinds - 1: 3 * each}; got != want {
			t.Errorf("on %s processor: got %v, want %v", name, got, want)
		}
	}
}
