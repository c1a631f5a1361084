package shard

import (
	"errors"
	"fmt"
	"unsafe"

	"go.uber.org/atomic"
)

const (
	// MaxState is the largest state. The smallest, 0, is that of a new key.
	MaxState = frozen - 1

	// MinBytes is what an empty table takes from its budget.
	MinBytes = int64(unsafe.Sizeof(Table{})+unsafe.Sizeof(account{})+unsafe.Sizeof(target{})) + shardCount*(directoryBytes+entryBytes+headerBytes+bucketBytes)

	// Eight directories keep each the size of two segments in a 512 MiB table,
	// and an empty table under 2 KiB.
	shardBits  = 3
	shardCount = 1 << shardBits
)

// Config describes a table.
type Config struct {
	// Rule says how states expire. It is required.
	Rule Rule
	// Budget caps the table's memory. It is required.
	Budget *Budget
	// OwnerBytes is taken from the budget along with the table's own, for whatever
	// its owner keeps beside it.
	OwnerBytes int64
	// RoomyBytes is up to what use of the budget a segment that has filled keeps
	// room for its expired keys. Those that keep coming back then keep their slots,
	// instead of being dropped and inserted again on every call.
	RoomyBytes int64
	// Evictions, if it is set, counts the expired keys that are dropped.
	Evictions *atomic.Int64
	// Rewrite returns the edit that a rebuild applies to each key with a tag or a record, given
	// the successors' encoding. It is called once the segment is frozen. A key that the edit
	// leaves with neither is under that encoding. Only a table that has such keys needs it.
	Rewrite func(to Encoding) Edit
	// SegmentSlots is the size past which a segment splits, and so bounds the
	// work of one call. It lies between 8 and the default, 2,048.
	SegmentSlots int
}

// A Table maps fingerprints to states. It is safe for concurrent use, and no
// method waits for another goroutine.
//
// Fingerprints must be uniformly distributed in all 64 bits, as a keyed hash
// makes them. 0 and 1 name the same key.
type Table struct {
	shards     [shardCount]atomic.Pointer[directory]
	target     atomic.Pointer[target]
	budget     *account
	evictions  *atomic.Int64
	rewrite    func(to Encoding) Edit
	roomyBytes int64
	maxBuckets int
}

// New returns an empty table whose epoch is 0.
func New(cfg Config) (*Table, error) {
	if cfg.SegmentSlots == 0 {
		cfg.SegmentSlots = maxSegmentSlots
	}
	account, bytes := &account{shared: cfg.Budget}, MinBytes+max(cfg.OwnerBytes, 0)
	switch {
	case cfg.Rule == nil || cfg.Rule.Decay() == 0:
		return nil, errors.New("shard: Config.Rule has no decay, so no state would expire: use Steady(1) or more")
	case cfg.Budget == nil:
		return nil, errors.New("shard: Config.Budget is nil: make one with NewBudget")
	case cfg.SegmentSlots < minSegmentSlots || cfg.SegmentSlots > maxSegmentSlots:
		return nil, fmt.Errorf("shard: Config.SegmentSlots is %d: use %d to %d, or 0 for the default",
			cfg.SegmentSlots, minSegmentSlots, maxSegmentSlots)
	case !account.reserve(bytes):
		return nil, fmt.Errorf("shard: Config.Budget is too small: an empty table needs %d free bytes", bytes)
	}
	t := &Table{
		target:     *atomic.NewPointer(&target{rule: cfg.Rule}),
		budget:     account,
		evictions:  cfg.Evictions,
		rewrite:    cfg.Rewrite,
		roomyBytes: cfg.RoomyBytes,
		maxBuckets: roundDownBuckets(cfg.SegmentSlots / bucketSlots),
	}
	for i := range t.shards {
		t.shards[i].Store(newDirectory(newSegment(shape{buckets: 1}, 0, Encoding{rule: cfg.Rule})))
	}
	return t, nil
}
