//go:build schedule

package schedule

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/approx"
)

const (
	halfLife = time.Minute
	// setPlaces is how many keys fill the one set that a race uses.
	setPlaces = 8
)

// A hitter is a key of a race, named by a letter.
type hitter byte

// text differs from another hitter's in every word of a name, so any mixture shows.
func (h hitter) text() string { return strings.Repeat(string(rune(h)), 20+int(h)%8) }

// hash puts every hitter in the first set, under a tag of its own.
func (h hitter) hash() uint64 { return uint64(h) << 56 }

// A topRace is threads that race on the heavy hitters.
type topRace struct {
	name    string
	before  topAction
	threads []topAction
	// counts lists what each of some keys may be left with. 0 is having no place.
	counts      map[hitter][]uint64
	preemptions int
}

func (race topRace) program(t *testing.T) Program {
	return func() ([]func(), func() error) {
		top, err := approx.NewTop(halfLife)
		if err != nil {
			t.Fatal(err)
		}
		rig := &topRig{Top: top, recorded: map[string]uint64{}}
		return stage(rig, race.before, race.threads), func() error {
			list(rig)
			for h := range race.counts {
				record(h, 0, 0)(rig) // a key's next sample mends its name
			}
			list(rig)
			if err := rig.checkLists(); err != nil {
				return err
			}
			return checkCounts(rig.lists[len(rig.lists)-1], race.counts)
		}
	}
}

type topRig struct {
	*approx.Top
	recorded map[string]uint64 // each key's whole weight
	lists    [][]approx.Hitter
}

// checkLists finds a name that is torn, is listed twice, or has another key's count.
func (rig *topRig) checkLists() error {
	for _, hitters := range rig.lists {
		for i, h := range hitters {
			if h.Cut || h.Count > rig.recorded[h.Key] || indexOf(hitters, h.Key) != i {
				return fmt.Errorf("%q was recorded %d times, but the list is %v", h.Key, rig.recorded[h.Key], hitters)
			}
		}
	}
	return nil
}

func checkCounts(hitters []approx.Hitter, counts map[hitter][]uint64) error {
	for h, possible := range counts {
		var count uint64
		if i := indexOf(hitters, h.text()); i >= 0 {
			count = hitters[i].Count
		}
		if !slices.Contains(possible, count) {
			return fmt.Errorf("%c has a count of %d, want one of %v", h, count, possible)
		}
	}
	return nil
}

func indexOf(hitters []approx.Hitter, key string) int {
	return slices.IndexFunc(hitters, func(h approx.Hitter) bool { return h.Key == key })
}

type topAction = action[*topRig]

func record(h hitter, weight uint64, halfLives time.Duration) topAction {
	return func(rig *topRig) {
		rig.recorded[h.text()] += weight
		rig.Record(h.hash(), []byte(h.text()), weight, clockStart.Add(halfLives*halfLife))
	}
}

func list(rig *topRig) { rig.lists = append(rig.lists, rig.List(math.MaxInt, clockStart)) }

// leavePlaces fills all but that many of the set's places with keys too heavy to evict.
func leavePlaces(free hitter) topAction {
	return func(rig *topRig) {
		for h := range setPlaces - free {
			record('A'+h, 1000, 0)(rig)
		}
	}
}
