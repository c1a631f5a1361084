//go:build schedule

package schedule

import (
	"slices"
	"testing"

	"github.com/weir/weir/engine"
)

// leastBytes is the smallest MaxBytes.
const leastBytes = 8 << 10

// partition divides the first keys into those in the shard of key 0, and the rest. An
// insert there has to pass over the slot of key 0, which takes it a step more.
func partition(t *testing.T) (inShard, elsewhere []uint64) {
	insert := make([]int, probeTries)
	for i := range insert {
		insert[i] = steps(limiterRace{limit: burstOfOne, before: allow(0), threads: []limiterAction{allow(uint64(i + 1))}}.program(t))
	}
	inShard, least := []uint64{0}, slices.Min(insert)
	for i, took := range insert {
		if took > least {
			inShard = append(inShard, uint64(i+1))
		} else {
			elsewhere = append(elsewhere, uint64(i+1))
		}
	}
	return inShard, elsewhere
}

// crowd returns the first n keys, from 0, that share a shard.
func crowd(t *testing.T, n int) []uint64 {
	inShard, _ := partition(t)
	if len(inShard) < n {
		t.Fatalf("%d tries did not find %d keys in one shard", probeTries, n)
	}
	return inShard[:n]
}

// A squeeze is a cap, and the keys that use it up. Even the least cap has room to spare.
type squeeze struct {
	maxBytes int64
	keys     []uint64 // outside the shard of key 0
}

// ballast admits the keys, and logs nothing.
func (s squeeze) ballast(rig *limiterRig) {
	for _, key := range s.keys {
		rig.Limiter.Limiter.Allow(key)
	}
}

// reserveRecords gives the keys records, which use the memory that slots must leave free.
func (s squeeze) reserveRecords(rig *limiterRig) {
	for _, key := range s.keys {
		rig.Reserve(key, rig.Limit().Burst())
	}
}

// newSqueeze returns one whose keys all get slots after before, and that is then tight.
func newSqueeze(t *testing.T, limit engine.Limit, before limiterAction, tight func(squeeze, *limiterRig) bool) (s squeeze) {
	const bucketBytes = 64
	_, elsewhere := partition(t)
	first(t, "a cap that keys can use up", func(buckets uint64) bool {
		s = squeeze{maxBytes: leastBytes + bucketBytes*int64(buckets)}
		for _, key := range elsewhere {
			rig := limiterRace{limit: limit, maxBytes: s.maxBytes}.newRig(t)
			if inOrder(before, s.ballast)(rig); rig.inSketch(key) {
				continue
			}
			if s.keys = append(s.keys, key); tight(s, rig) {
				return true
			}
		}
		return false
	})
	return s
}

// inSketch admits a key without logging it, and reports whether it got no slot.
func (rig *limiterRig) inSketch(key uint64) bool { return rig.Limiter.Limiter.Take(key, 1).Approximate }
