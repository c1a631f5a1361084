package engine

import (
	"math/rand/v2"

	"github.com/weir/weir/engine/internal/ledger"
	"github.com/weir/weir/shard"
)

// levelSamples is about how many keys [Limiter.Levels] looks at.
const levelSamples = 4096

// Levels returns how many keys have used each tenth of their capacity, the emptiest first.
// The last has those that are full. Past a few thousand keys it is an estimate, from a
// random sample. With an authority, it covers only the node's share in an outage.
func (l *Limiter[K]) Levels() (keys [10]int64) {
	table := l.core.table
	stride := int(table.Len()/levelSamples) + 1
	slot := rand.IntN(stride)
	for part := range table.Parts {
		for ; slot < part.Shape().Slots; slot += stride {
			if key := part.At(slot); key.State != 0 || key.Record != nil {
				if tenth, holds := usedTenth(table.Locate(key.Fingerprint)); holds {
					keys[tenth] += int64(stride)
				}
			}
		}
		slot -= part.Shape().Slots
	}
	return keys
}

// usedTenth returns the decile of its capacity that a key has used, and whether it holds anything.
func usedTenth(probe shard.Probe) (tenth uint64, holds bool) {
	updateAccount(probe, func(k *keyState, account *ledger.Account) bool {
		if holds = !k.isNew() && !k.rule.isConstant; holds {
			r, result := k.rule, account.Evaluate(0, k.at.now)
			capacity := r.maxCost
			if r.isGoverned {
				capacity -= r.reserve()
			}
			tenth, holds = min((r.maxCost-uint64(result.Remaining))*10/capacity, 9), result.ResetAfter > 0
		}
		return false
	})
	return tenth, holds
}
