package adaptive

import (
	"errors"
	"fmt"
	"time"
)

// Outcomes is a [Signal] that follows how many requests succeed.
type Outcomes struct {
	samples *samples
	target  float64
}

// SuccessRate returns a signal that is overloaded while less than target, such as 0.95,
// of the requests succeed. Its load is the share that fail, divided by 1 - target.
func SuccessRate(target float64) *Outcomes { return &Outcomes{newSamples(), target} }

// Record counts a request that reached the backend. Leave out those that the limiter
// denied, and count a client's own mistake as a success. It takes no lock, allocates
// nothing, and is safe for concurrent use.
func (o *Outcomes) Record(succeeded bool) { o.samples.record(succeeded) }

func (o *Outcomes) watch(time.Time) (reader, error) {
	if o == nil {
		return nil, errors.New("not set: make it with SuccessRate")
	}
	if err := checkFraction("success rate", o.target, 0.95); err != nil {
		return nil, err
	}
	return o.samples.reader(1 - o.target), nil
}

// Latencies is a [Signal] that follows how long requests take.
type Latencies struct {
	// A quantile is over the target just when too many samples are, so two counts
	// do exactly what a histogram would do roughly.
	samples  *samples
	quantile float64
	target   time.Duration
}

// Latency returns a signal that is overloaded while a quantile, such as 0.99, is over
// target. Its load is the share of requests slower than target, divided by 1 - quantile.
func Latency(quantile float64, target time.Duration) *Latencies {
	return &Latencies{newSamples(), quantile, target}
}

// Record counts a request that reached the backend, even if it timed out. It takes no
// lock, allocates nothing, and is safe for concurrent use.
func (l *Latencies) Record(took time.Duration) { l.samples.record(took <= l.target) }

func (l *Latencies) watch(time.Time) (reader, error) {
	if l == nil {
		return nil, errors.New("not set: make it with Latency")
	}
	if err := checkFraction("latency quantile", l.quantile, 0.99); err != nil {
		return nil, err
	}
	if l.target <= 0 {
		return nil, fmt.Errorf("latency target %v is out of range: use more than 0, such as 200ms", l.target)
	}
	return l.samples.reader(1 - l.quantile), nil
}
