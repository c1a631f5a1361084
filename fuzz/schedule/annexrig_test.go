//go:build schedule

package schedule

import (
	"fmt"

	"go.uber.org/atomic"

	"github.com/weir/weir/shard"
)

// Sizes of annex, in words.
const small, large = 1, 31

// notes holds, for each key, a bit for every call of note that has taken effect.
type notes struct {
	calls int
	taken map[uint64]uint64
}

// note gives a live key an annex of that size, whose first word is the old one's
// and a bit of this call's own. It does nothing if the budget refuses.
func note(n uint64, words int) tableAction {
	return func(rig tableRig) {
		table, bit := rig.tables[0], uint64(1)<<rig.notes.calls
		rig.notes.calls++
		for probe := table.Locate(key(n)); ; {
			cell := probe.Read()
			if cell.Frozen() {
				probe = table.Rebuild(probe, 0)
				continue
			}
			if !cell.Found() {
				return
			}
			old := probe.Annex(cell)
			outcome := table.ReplaceAnnex(probe, cell, old, words, func(next []atomic.Uint64) bool {
				next[0].Store(firstWord(old) | bit)
				return true
			})
			if outcome == shard.Full {
				return
			}
			if outcome == shard.Done && cell.Swap(cell.State()) {
				rig.notes.taken[key(n)] |= bit
				return
			}
		}
	}
}

func firstWord(annex shard.Annex) uint64 {
	if words := annex.Words(); len(words) > 0 {
		return words[0].Load()
	}
	return 0
}

// checkAnnexes finds a note that a live key has lost, and bytes that no annex
// holds, which a rebuild would count afresh.
func (rig tableRig) checkAnnexes() error {
	table, used := rig.tables[0], rig.budget.Used()
	for key, taken := range rig.notes.taken {
		probe := table.Rebuild(table.Locate(key), 0)
		if cell := probe.Read(); cell.Found() && firstWord(probe.Annex(cell)) != taken {
			return fmt.Errorf("key %#x has the notes %b, want %b", key, firstWord(probe.Annex(cell)), taken)
		}
	}
	if out := used - rig.budget.Used(); out != 0 && rig.notes.calls > 0 {
		return fmt.Errorf("the annexes' bytes are out by %d", out)
	}
	return nil
}
