package approx

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"slices"
	"time"

	"go.uber.org/atomic"
)

const (
	// TopBytes is the memory of a [Top].
	TopBytes = 48 << 10

	// A key competes for one of the places in its set, which is a cache line.
	topSets, setPlaces = 64, 8

	// An entry is a tag, which tells a set's keys apart, above a count.
	countBits = 40
	maxCount  = 1<<countBits - 1

	// Calls all count until there are this many. Each time their number doubles,
	// half as many are sampled, and each of those counts twice as much.
	exactCalls = 1 << 15
	maxWeight  = 1 << 10
)

// A Top finds the keys that come most often, in fixed memory. It is safe for
// concurrent use. No method waits for another goroutine, and only [Top.List]
// allocates.
//
// It tracks 512 keys. One that has no place wears down the lowest count that it
// competes with, and takes over at 0, so rare keys fight among themselves. A key
// with 2% of the calls gets a place whatever the rest do, and keeps a true count
// from then on, but for sampling: past 32,768 calls it is good to about 5%.
type Top struct {
	// skip masks the random bits that must be 0 for a call to be sampled. Every
	// call reads these three, so they have a cache line to themselves.
	skip     atomic.Uint64
	halvings atomic.Int64 // since 1970
	halfLife time.Duration
	_        [40]byte
	entries  [topSets][setPlaces]atomic.Uint64
	names    [topSets][setPlaces]name
	calls    atomic.Uint64
	seed     maphash.Seed
}

// A Hitter is a key that comes often.
type Hitter struct {
	// Key is the key as it was given, which may be any bytes: quote it for display.
	Key string
	// Cut reports that Key is only the first [MaxKeyBytes] or so.
	Cut bool
	// Count is the key's calls, halved at the end of every half-life.
	Count uint64
}

// NewTop returns a Top that halves its counts at every multiple of halfLife. Its
// times lie between the years 1970 and 2262.
func NewTop(halfLife time.Duration) (*Top, error) {
	if halfLife <= 0 {
		return nil, fmt.Errorf("approx: the half-life is %v: use a length of time, such as time.Minute", halfLife)
	}
	return &Top{halfLife: halfLife, seed: maphash.MakeSeed()}, nil
}

// Add counts a call.
func (t *Top) Add(key string, now time.Time) {
	if weight := t.Sample(rand.Uint64(), now.UnixNano()); weight > 0 {
		var buffer [MaxKeyBytes + 1]byte
		t.Record(maphash.String(t.seed, key), buffer[:copy(buffer[:], key)], weight, now)
	}
}

// Sample is the first half of [Top.Add], for callers whose keys are dear to work
// out. Given a random number and the time, it returns the weight with which to
// [Top.Record] a call: under load, mostly 0.
func (t *Top) Sample(random uint64, unixNanos int64) (weight uint64) {
	if skip := t.skip.Load(); random&skip == 0 {
		return skip + 1
	}
	if halfLife := int64(t.halfLife); unixNanos-t.halvings.Load()*halfLife >= halfLife {
		return 1 // or a flood's rate of sampling would outlast the flood
	}
	return 0
}

// Record counts a sampled call. The hash is a keyed one of the whole key, and key
// is at least one byte more than [MaxKeyBytes] of it, if there are that many.
func (t *Top) Record(hash uint64, key []byte, weight uint64, now time.Time) {
	if t.age(now) {
		weight = min(weight, t.skip.Load()+1) // it was sampled at a rate that is out of date
	}
	t.pace(t.calls.Add(weight))
	set, tag := hash%topSets, hash>>countBits
	if place, held := count(&t.entries[set], tag, weight); held {
		t.names[set][place].store(key, tag, t.seed)
	}
}

// count adds to a tag's entry if it has or wins one, and returns its place.
func count(set *[setPlaces]atomic.Uint64, tag, weight uint64) (place int, held bool) {
	for {
		place, entry := rival(set, tag)
		next, old := entry-weight, entry&maxCount
		switch held = true; {
		case entry>>countBits == tag:
			next = entry + min(weight, maxCount-old)
		case old <= weight:
			next = tag<<countBits | min(weight, maxCount)
		default:
			held = false
		}
		if set[place].CompareAndSwap(entry, next) {
			return place, held
		}
	}
}

// rival returns the tag's own entry, or else the one with the lowest count.
func rival(set *[setPlaces]atomic.Uint64, tag uint64) (place int, entry uint64) {
	for i := range set {
		e := set[i].Load()
		if e>>countBits == tag {
			return i, e
		}
		if i == 0 || e&maxCount < entry&maxCount {
			place, entry = i, e
		}
	}
	return place, entry
}

// pace sets the sampling rate for that many calls.
func (t *Top) pace(calls uint64) {
	if skip := min(uint64(1)<<bits.Len64(calls/exactCalls), maxWeight) - 1; skip != t.skip.Load() {
		t.skip.Store(skip)
	}
}

// age does the halvings that are due, and reports whether there were any.
func (t *Top) age(now time.Time) bool {
	done, due := t.halvings.Load(), now.UnixNano()/int64(t.halfLife)
	if due <= done || !t.halvings.CompareAndSwap(done, due) {
		return false
	}
	for set := range t.entries {
		for place := range setPlaces {
			halve(&t.entries[set][place], due-done)
		}
	}
	t.pace(halve(&t.calls, due-done))
	return true
}

// halve shifts the count in a word, and returns it.
func halve(word *atomic.Uint64, times int64) uint64 {
	for {
		old := word.Load()
		halved := old & maxCount >> times
		if old&maxCount == 0 || word.CompareAndSwap(old, old&^maxCount|halved) {
			return halved
		}
	}
}

// List returns up to n keys, highest count first.
func (t *Top) List(n int, now time.Time) []Hitter {
	t.age(now)
	var hitters []Hitter
	for set := range t.entries {
		listed := map[uint64]int{} // racing calls can give one key two places
		for place := range setPlaces {
			entry := t.entries[set][place].Load()
			tag, count := entry>>countBits, entry&maxCount
			if count == 0 {
				continue
			}
			if i, found := listed[tag]; found {
				hitters[i].Count += count
			} else if key, cut, whole := t.names[set][place].load(tag, t.seed); whole {
				listed[tag] = len(hitters)
				hitters = append(hitters, Hitter{key, cut, count})
			}
		}
	}
	slices.SortFunc(hitters, func(a, b Hitter) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Key, b.Key))
	})
	return hitters[:min(max(n, 0), len(hitters))]
}
