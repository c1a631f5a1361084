package engine

import (
	"fmt"
	"hash/maphash"
	"math"
	"sync"
	"time"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine/internal/clock"
	"github.com/weir/weir/engine/internal/grid"
	"github.com/weir/weir/engine/internal/overflow"
	"github.com/weir/weir/engine/internal/tally"
	"github.com/weir/weir/shard"
)

// A core is a limiter less its key type. It has one table for the keys of all its limits.
type core struct {
	// The atomics come first, for their alignment on 32-bit platforms.
	overLimit atomic.Int64 // the most that Stats has reported
	evictions atomic.Int64
	// refundsAfter is the time up to which tickets refund nothing. It rises when a key has had to
	// do without its record.
	refundsAfter   atomic.Int64
	plansScannedAt atomic.Int64
	// correctionCount is that of the wall clock, as of the last sweep.
	correctionCount atomic.Int64
	steering        steering
	sketches        overflow.Store
	waiters         waiters
	coldStart       coldStart
	counts          tally.Tally
	shadow          atomic.Bool

	table  *shard.Table
	clock  *clock.Source
	name   string
	timers Clock
	zero   atomic.Pointer[time.Time] // the date of the clock's time 0, once it is known
	memory memoryPlan

	wall     *clock.Wall
	follower atomic.Pointer[grid.Follower] // nil until there is a fixed window

	// selects is set if keys can have other limits than the default.
	selects bool
	fleet   *fleet // nil unless it has an authority

	settings  atomic.Pointer[settings]
	named     atomic.Pointer[map[string]*plan]
	anonymous atomic.Pointer[shard.Map[plan]] // nil until a key has a limit of its own
	limitSeed maphash.Seed
	shapes    shapeCache
	// changing is held to change limits. No decision takes it.
	changing sync.Mutex

	sweeper sweeper
}

// newCore returns a core that has no table yet.
func newCore(name string, configured Clock, memory memoryPlan) *core {
	c := &core{name: name, memory: memory, limitSeed: maphash.MakeSeed()}
	c.sketches.Pool, c.sketches.SketchOnly = memory.budget.sketches, memory.sketchOnly
	c.refundsAfter.Store(-1)
	c.settings.Store(&settings{throttle: 1})
	c.named.Store(new(map[string]*plan))
	c.clock, c.timers = resolveClock(configured, c.anchor)
	if c.wall = c.clock.NewWall(); !c.clock.MayGoBack() { // a caller's clock anchors at its first reading
		c.anchor(c.wall.Zero())
	}
	c.sweeper.init(c)
	c.counts.Init(max(memory.stripes, 1))
	c.steering.set(1, 1)
	return c
}

// openTable takes a default limit that is valid.
func (c *core) openTable(limit Limit) (err error) {
	budget, ownBytes := c.memory.budget, c.memory.ownBytes
	c.table, err = shard.New(shard.Config{
		Rule: c.newRule(&plan{countedUntil: *atomic.NewInt64(math.MaxInt64)}, defaultPlan, limit, nil, 0), Rewrite: c.newRewriter,
		Budget: budget.tables, OwnerBytes: ownBytes, RoomyBytes: budget.roomyBytes(), Evictions: &c.evictions,
	})
	if err != nil {
		return fmt.Errorf("no memory is left for another limiter, which takes %d bytes: raise MaxBytes, or the Budget", shard.MinBytes+ownBytes)
	}
	if c.expectAnnexes(); c.memory.borrowed {
		c.table.ReleaseWhenCollected()
	}
	return nil
}

// anchor lines up every window with the date of time 0. A caller's clock tells it
// only at its first reading, which comes before any change of limit.
func (c *core) anchor(zero time.Time) {
	c.zero.Store(&zero)
	for r := range c.configuredRules {
		if !r.enforced.IsBucket() {
			r.grid().Anchor(zero)
		}
	}
}
