package once_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weir/weir/engine/internal/once"
)

func TestFlag_EachIsUsedOnceThroughRacingCopies(t *testing.T) {
	const goroutineCount, flagCount = 4, 5000
	var flags [goroutineCount][flagCount]once.Flag
	var group sync.WaitGroup
	for i := range flags {
		group.Go(func() {
			for j := range flags[i] {
				flags[i][j] = once.New(0)
			}
		})
	}
	group.Wait()

	var useCount atomic.Int64
	for range goroutineCount {
		group.Go(func() {
			for i := range flags {
				for _, flag := range &flags[i] {
					if flag.Use() {
						useCount.Add(1)
					}
				}
			}
		})
	}
	if group.Wait(); useCount.Load() != goroutineCount*flagCount {
		t.Errorf("%d uses succeeded, expected %d", useCount.Load(), goroutineCount*flagCount)
	}
	if (once.Flag{}).Use() {
		t.Error("the zero Flag was used")
	}
}
