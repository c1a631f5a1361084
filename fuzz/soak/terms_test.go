package soak_test

import (
	"slices"
	"sync"
	"time"
)

const (
	// period is that of every limit. Each moves between two counts.
	period      = 500 * time.Millisecond
	strict, lax = 24, 48
	// keptEras reach further back than any call lasts.
	keptEras = 64
)

// An instant is the time since the Unix epoch, which windows count from.
type instant = time.Duration

var began = time.Now()

func now() instant { return instant(began.UnixNano()) + time.Since(began) }

// An era is a time in which a limit's count was at most some number.
type era struct {
	from  instant
	count int64
	// refilled is what a bucket had gained by then, and losses how often the authority had lost its keys.
	refilled float64
	losses   int64
}

// terms are the recent history of a limit.
type terms struct {
	mu   sync.Mutex
	eras []era
}

func newTerms(count int64) *terms { return &terms{eras: []era{{from: now(), count: count}}} }

// at returns the era of an instant, as if it had begun just then.
func (t *terms) at(when instant) era {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.eras[t.index(when)].advancedTo(when)
}

func (t *terms) index(when instant) int {
	next, _ := slices.BinarySearchFunc(t.eras, when+1, func(e era, when instant) int { return int(min(max(e.from-when, -1), 1)) })
	return max(next-1, 0)
}

func (e era) advancedTo(when instant) era {
	e.refilled += float64(e.count) * float64(when-e.from) / float64(period)
	e.from = when
	return e
}

func (t *terms) highestSince(when instant) (count int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range t.eras[t.index(when):] {
		count = max(count, e.count)
	}
	return count
}

func (t *terms) begin(when instant, count, losses int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	next := t.eras[len(t.eras)-1].advancedTo(when)
	next.count, next.losses = count, next.losses+losses
	t.eras = append(t.eras[max(len(t.eras)-keptEras, 0):], next)
}

func (t *terms) count() int64 { return t.at(now()).count }

// flip moves to the other count. Either may decide while that is applied.
func (t *terms) flip(apply func(count int64) error) error {
	count := strict + lax - t.count()
	t.begin(now(), lax, 0)
	defer func() { t.begin(now(), count, 0) }()
	return apply(count)
}

// lose is called while the authority is down, before it comes back empty.
func (t *terms) lose() { t.begin(now(), t.count(), 1) }
