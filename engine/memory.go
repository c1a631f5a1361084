package engine

import (
	"errors"
	"fmt"

	"github.com/weir/weir/approx"
	"github.com/weir/weir/engine/internal/lease"
	"github.com/weir/weir/engine/internal/tally"
	"github.com/weir/weir/shard"
)

// DefaultMaxBytes is the default of [Config.MaxBytes].
const DefaultMaxBytes = 512 << 20

const (
	minMaxBytes = 8 << 10
	// overheadBytes allows for a limiter's own fields.
	overheadBytes = 2048
	// Counts take one part in countsShare at most, of a Budget divided among sharers.
	countsShare, sharers = 1024, 16
	// topBytes allows for a key type's parts too.
	topBytes = 2*approx.TopBytes + 4<<10
)

// A memoryPlan says where a limiter's memory comes from, and what happens when it
// is used up.
type memoryPlan struct {
	budget *Budget
	// borrowed is set if the budget may serve other limiters too.
	borrowed bool
	// ownBytes is what the limiter takes of it, besides its table.
	ownBytes   int64
	whenFull   FullPolicy
	sketchOnly bool
	// stripes is how many copies of its counts it has, for processors to write to apart.
	stripes int
}

func (c Config[K]) memoryPlan() (memoryPlan, error) {
	m := memoryPlan{budget: c.Budget, borrowed: c.Budget != nil, ownBytes: overheadBytes, whenFull: c.WhenFull, sketchOnly: c.SketchOnly}
	if c.TopKeys {
		m.ownBytes += topBytes
	}
	bytes, least, own := c.MaxBytes, minMaxBytes+m.ownBytes-overheadBytes, m.ownBytes+shard.MinBytes
	if c.Authority != nil {
		least, own = least+lease.MinBytes, own+lease.MinBytes
	}
	switch {
	case c.WhenFull > AllowNewKeys:
		return m, fmt.Errorf("Config.WhenFull: %d is no policy: use SketchNewKeys, DenyNewKeys or AllowNewKeys", c.WhenFull)
	case c.SketchOnly && c.WhenFull != SketchNewKeys:
		return m, errors.New("Config.WhenFull: with SketchOnly there is no table to fill: remove one of them")
	case c.SketchOnly && (c.Budget != nil || c.Plan != nil || c.LimitFunc != nil):
		return m, errors.New("Config.SketchOnly: one sketch holds one limit, in memory of its own: remove LimitFunc, Plan and Budget, or SketchOnly")
	case c.Budget != nil && bytes != 0:
		return m, errors.New("Config.MaxBytes: the Budget caps this limiter's memory: remove one of them")
	case c.Budget != nil && c.Budget.tables == nil:
		return m, errors.New("Config.Budget: it has no bytes: make one with NewBudget")
	case bytes == 0 && c.SketchOnly:
		bytes = DefaultMaxBytes / sketchShare
	case bytes == 0:
		bytes = DefaultMaxBytes
	case bytes < least:
		return m, fmt.Errorf("Config.MaxBytes: %d bytes is too little: use at least %d, or 0 for the default", bytes, least)
	}

	if c.Budget != nil {
		bytes = c.Budget.tableBytes / sharers
	}
	m.stripes = tally.Stripes(bytes / countsShare)
	countBytes := int64(m.stripes&^1) * tally.StripeBytes // a single one is part of the overhead
	m.ownBytes, own = m.ownBytes+countBytes, own+countBytes

	switch spare := bytes - own; {
	case c.Budget != nil:
	case c.SketchOnly:
		m.budget = newBudget(bytes, spare)
	case c.WhenFull == SketchNewKeys:
		m.budget = newBudget(bytes, max(spare/sketchShare, 2*approx.MinBytes))
	default:
		m.budget = newBudget(bytes, 0)
	}
	return m, nil
}
