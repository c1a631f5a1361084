package approx

import (
	"fmt"
	"hash/maphash"
	"time"
)

// A Counter estimates how much each key has added in the last window, however
// many keys there are. An estimate is never too low. It can be too high by the
// [Size]'s error, and by what the key added up to a third of a window earlier.
// It is safe for concurrent use.
//
// Times lie between the years 1970 and 2262. Keys must equal themselves, which a
// NaN does not.
type Counter[K comparable] struct {
	sketch *Sketch
	seed   maphash.Seed
	unit   int64
}

// NewCounter returns a counter with nothing added.
func NewCounter[K comparable](window time.Duration, size Size) (*Counter[K], error) {
	if window <= 0 {
		return nil, fmt.Errorf("approx: the window is %v: use a length of time, such as time.Minute", window)
	}
	sketch, err := NewSketch(Config{Size: size, Keep: MaxKeep})
	if err != nil {
		return nil, err
	}
	return &Counter[K]{sketch, maphash.MakeSeed(), int64(window-1)/(MaxKeep-1) + 1}, nil
}

// Add adds n to a key, and returns its estimate afterwards.
func (c *Counter[K]) Add(key K, n uint64, now time.Time) uint64 {
	return c.sketch.Add(maphash.Comparable(c.seed, key), n, now.UnixNano()/c.unit)
}

// Count returns a key's estimate. The counter's time never goes back, so asking
// about the future forgets the present.
func (c *Counter[K]) Count(key K, now time.Time) uint64 {
	return c.Add(key, 0, now)
}

// MaxBytes returns the most memory that the counter will use.
func (c *Counter[K]) MaxBytes() int64 { return c.sketch.MaxBytes() }
