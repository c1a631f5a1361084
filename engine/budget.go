package engine

import (
	"github.com/weir/weir/engine/internal/overflow"
	"github.com/weir/weir/shard"
)

const (
	// One part in sketchShare of a budget is for sketches. Of the rest, new keys leave one
	// part in spareShare for records, and for plans and limiters to come.
	sketchShare = 8
	spareShare  = 32

	// A table keeps room for keys that expire between their calls while it is
	// this small, which is within 32 bytes a key for 100,000 keys.
	maxRoomyBytes = 3_000_000
	roomyShare    = 32
)

// A Budget is one cap on the live memory of several limiters, such as the layers of
// a gateway. Whichever has the most keys uses the most of it. A limiter's bytes go
// back to it when the limiter is closed, or collected.
type Budget struct {
	tableBytes int64
	tables     *shard.Budget
	sketches   *overflow.Pool
}

// NewBudget returns a budget for [Config.Budget]. Each limiter takes 5 KiB of it before its first key.
func NewBudget(maxBytes int64) *Budget { return newBudget(maxBytes, max(maxBytes, 0)/sketchShare) }

func newBudget(maxBytes, sketchBytes int64) *Budget {
	b := &Budget{tableBytes: maxBytes - sketchBytes, tables: shard.NewBudget(maxBytes - sketchBytes), sketches: overflow.NewPool(sketchBytes)}
	b.tables.Spare(b.tableBytes / spareShare)
	return b
}

func (b *Budget) roomyBytes() int64 { return min(b.tableBytes/roomyShare, maxRoomyBytes) }

// release gives a limiter's tables back to a [Config.Budget], without waiting for the collector.
func (c *core) release() {
	if !c.memory.borrowed {
		return
	}
	if c.table != nil {
		c.table.Release()
	}
	if plans := c.anonymous.Load(); plans != nil {
		plans.Table().Release()
	}
	if c.sketches.Release(); c.fleet != nil {
		c.fleet.Release()
	}
}
