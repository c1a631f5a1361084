package approx_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/weir/weir/approx"
)

var noon = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)

func newTop(t *testing.T) *approx.Top {
	t.Helper()
	top, err := approx.NewTop(time.Minute)
	equal(t, "NewTop", err, nil)
	return top
}

// addSeeded is Add, with the same hash and sampling on every run.
func addSeeded(top *approx.Top, random *rand.Rand, key int, now time.Time) {
	if weight := top.Sample(random.Uint64(), now.UnixNano()); weight > 0 {
		top.Record(hashed(key), []byte(strconv.Itoa(key)), weight, now)
	}
}

func TestHeavyKeysStandOutOfAFloodThatCameFirst(t *testing.T) {
	const calls, heavy = 4_000_000, 10 // each with 2% of the second half
	top, random := newTop(t), rand.New(rand.NewPCG(1, 1))
	for call := range calls {
		key := heavy + call
		if call >= calls/2 && call%50 < heavy {
			key = call % 50
		}
		addSeeded(top, random, key, noon)
	}
	hitters := top.List(heavy, noon)
	equal(t, "hitters", len(hitters), heavy)
	for _, h := range hitters {
		if want := uint64(calls / 2 / 50); len(h.Key) > 1 || h.Count < want*85/100 || h.Count > want*115/100 {
			t.Errorf("got %+v, want a key under %d with about %d", h, heavy, want)
		}
	}
}

func TestCountsHalveAndQuietTrafficIsCountedAgain(t *testing.T) {
	top, random := newTop(t), rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		addSeeded(top, random, 1, noon)
	}
	equal(t, "before the half-life", top.List(1, noon.Add(time.Minute-1))[0].Count, 1000)
	equal(t, "three later", top.List(1, noon.Add(3*time.Minute))[0].Count, 125)

	for range 1_000_000 {
		addSeeded(top, random, 1, noon)
	}
	later := noon.Add(time.Hour)
	equal(t, "hitters an hour later", len(top.List(10, later)), 0)
	addSeeded(top, random, 2, later)
	equal(t, "a lone call", top.List(10, later)[0], approx.Hitter{Key: "2", Count: 1})
}

func TestASampleFromBeforeAHalvingCountsAtTheNewRate(t *testing.T) {
	top, later := newTop(t), noon.Add(time.Hour)
	top.Record(hashed(1), []byte("flood"), 1<<20, noon)
	top.Record(hashed(2), []byte("last"), top.Sample(0, noon.UnixNano()), later)
	equal(t, "the hottest", top.List(1, later)[0], approx.Hitter{Key: "last", Count: 1})
}

func TestLongKeysAreCutButToldApart(t *testing.T) {
	prefix := strings.Repeat("k", approx.MaxKeyBytes-1)
	top := newTop(t)
	for calls, key := range []string{"", prefix + "é", prefix + "k", prefix + "k1", prefix + "k2", strings.Repeat("\x80", 1<<20)} {
		for range calls + 1 {
			top.Add(key, noon)
		}
	}
	want := []approx.Hitter{
		{Key: strings.Repeat("\x80", approx.MaxKeyBytes-3), Cut: true, Count: 6},
		{Key: prefix + "k", Cut: true, Count: 5},
		{Key: prefix + "k", Cut: true, Count: 4},
		{Key: prefix + "k", Count: 3},
		{Key: prefix, Cut: true, Count: 2},
		{Key: "", Count: 1},
	}
	if got := top.List(100, noon); !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	equal(t, "a negative number of hitters", len(top.List(-1, noon)), 0)
}

func TestATopIsFixedInSize(t *testing.T) {
	top, key := newTop(t), 0
	equal(t, "within TopBytes", unsafe.Sizeof(*top) <= approx.TopBytes, true)
	equal(t, "allocations", testing.AllocsPerRun(5000, func() {
		key++
		top.Add(string(rune(key)), noon)
	}), 0)
}

func TestRacingKeysAreNeverListedMixed(t *testing.T) {
	top := newTop(t)
	var group sync.WaitGroup
	for letter := range 4 {
		group.Go(func() {
			for i := range 20_000 { // all in one set, so that they keep taking each other's places
				top.Record(hashed(i*4+letter)<<6, []byte(strings.Repeat(string(rune('a'+letter)), 60)), 1, noon)
			}
		})
	}
	for range 300 {
		for _, h := range top.List(10, noon) {
			equal(t, "key", h.Key, strings.Repeat(h.Key[:1], 60))
		}
	}
	group.Wait()
	equal(t, "any listed", len(top.List(10, noon)) > 0, true)
}
