package clock

import (
	"math/bits"
	"time"

	"go.uber.org/atomic"
)

const (
	// span is how far an estimate may lie past a monotonic reading, and so the most that a
	// faulty counter can put the time ahead. It may put it as far behind, which makes 1 ms.
	span = uint64(time.Millisecond / 2)

	// maxReadCycles is the longest that a monotonic reading may take and still
	// be paired with a cycle count: 2 µs at 1 GHz.
	maxReadCycles = 2000
	// calibration is the shortest time over which the rate is measured. With
	// maxReadCycles it makes the rate good to 200 parts in a million.
	calibration = int64(10 * time.Millisecond)
	// The counter is used only while successive rates agree to one part in
	// 2,048, and is then run one part in 1,024 slow, so that it is never ahead.
	steadyShift = 11
	slowShift   = 10

	// maxLag covers a slow anchor, a span run slow, and a processor that reads
	// the counter ahead of the loads before it.
	maxLag = int64(4 * time.Microsecond)

	// rateBits is the number of fraction bits in a rate of nanoseconds a cycle.
	rateBits = 32
)

// A counter estimates monotonic time from the cycles since an anchor: a moment
// at which both were read.
type counter struct {
	// version is odd while the anchor is being moved. Nobody waits for that:
	// they read the monotonic clock instead.
	version      atomic.Uint64
	anchorCycles atomic.Uint64
	anchorNanos  atomic.Int64
	rate         atomic.Uint64
	spanCycles   atomic.Uint64 // 0 while the counter is not to be used

	// The rest belongs to whoever made version odd.
	sampleCycles uint64
	sampleNanos  int64
	sampleRate   uint64
}

// estimate returns the time at a cycle count, unless that is outside the span, or is the
// same as the count before: then the counter has stopped.
func (c *counter) estimate(cycles, previous uint64) (nanos int64, ok bool) {
	version := c.version.Load()
	elapsed := cycles - c.anchorCycles.Load()
	if elapsed >= c.spanCycles.Load() || cycles == previous {
		return 0, false
	}
	return c.anchorNanos.Load() + int64(elapsed*c.rate.Load()>>rateBits), c.version.Load() == version&^1
}

// missed returns how much of the time since the anchor the counter has not counted, if it
// is in use, and that is more than its running slow explains.
func (c *counter) missed(cycles uint64, now int64) int64 {
	version := c.version.Load()
	elapsed, passed := cycles-c.anchorCycles.Load(), now-c.anchorNanos.Load()
	hi, lo := bits.Mul64(elapsed, c.rate.Load())
	if hi>>(rateBits-1) != 0 || int64(elapsed) < 0 || c.spanCycles.Load() == 0 || c.version.Load() != version&^1 {
		return 0 // it has jumped, or is not in use
	}
	counted := int64(hi<<(64-rateBits) | lo>>rateBits)
	if passed-counted <= int64(span)+passed>>(slowShift-1) {
		return 0
	}
	return passed - counted
}

// moveAnchor pairs a cycle count with a time, unless another caller is doing so, or has since
// the version was read.
func (c *counter) moveAnchor(version, cycles uint64, now int64) {
	if version%2 == 1 || !c.version.CompareAndSwap(version, version+1) {
		return
	}
	if now-c.sampleNanos >= calibration {
		c.calibrate(cycles, now)
	}
	c.anchorCycles.Store(cycles)
	c.anchorNanos.Store(now)
	c.version.Store(version + 2)
}

// calibrate measures the rate since the last sample, and turns the counter on
// or off by whether that agrees with the rate before.
func (c *counter) calibrate(cycles uint64, nanos int64) {
	var rate uint64
	hi, lo := bits.Mul64(uint64(nanos-c.sampleNanos), 1<<rateBits)
	if elapsed := cycles - c.sampleCycles; elapsed > hi {
		rate, _ = bits.Div64(hi, lo, elapsed)
	}
	if rate != 0 && max(rate, c.sampleRate)-min(rate, c.sampleRate) <= rate>>steadyShift {
		c.rate.Store(rate - rate>>slowShift)
		c.spanCycles.Store(span << rateBits / rate)
	} else {
		c.spanCycles.Store(0)
	}
	c.sampleCycles, c.sampleNanos, c.sampleRate = cycles, nanos, rate
}
