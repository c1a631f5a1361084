package engine

import (
	"errors"
	"math"
	"time"

	"github.com/weir/weir/engine/internal/frame"
	"github.com/weir/weir/engine/internal/grid"
	"github.com/weir/weir/ring"
	"github.com/weir/weir/shard"
)

// maxSkew is how far a clock may be behind a snapshot's, for its windows to keep their
// dates. Keys then wait for it to catch up. Past that, no time counts as having passed.
const maxSkew = time.Minute

var errRestoreFull = errors.New("the snapshot's keys do not fit: raise MaxBytes, or let Config.WhenFull put the rest in the sketch")

// A loader reads a snapshot's frames into a limiter that nobody uses yet. It gives the limiter the
// default limit that was saved, and changes that to the configured one at the end.
type loader struct {
	*frame.Reader
	core    *core
	version byte
	date    time.Time

	// limits has one for each limit frame. keysLimit is that of the keys frames, and of version 1's sketch frames.
	limits    []*loadedLimit
	keysLimit *loadedLimit
	// datedGrids has a grid for each shape, by its ID, whose time 0 is the date zero.
	datedGrids map[uint64]*grid.Grid
	zero       time.Time
	// hasRecords is set once a key may have a record that a word can replace.
	hasRecords bool
	// historyBytes is what records with former limits may still take.
	historyBytes int64

	// now is the time at which the current frame is loaded, and savedAt the date at which it was saved.
	now     int64
	savedAt time.Time

	keys    []shard.Key
	charges []ring.Charge
	sketch  sketchLoader
}

// A loadedLimit is a limit that usage was saved under.
type loadedLimit struct {
	// saved gives that usage its meaning. Keys go to the plan of target, which is nil until one does.
	saved, target *rule
	dated         *grid.Grid
}

func (in *loader) loadFrames() error {
	c := in.core
	defer c.lockForChange()()
	configured := c.defaultRule().configured
	in.zero, in.datedGrids = in.date, map[uint64]*grid.Grid{}
	if now := c.wall.Date(c.clock.Exact()); now.Before(in.zero) {
		in.zero = now
	}
	for {
		kind, err := in.Next()
		switch {
		case err != nil:
			return err
		case kind == endFrame:
			if in.hasRecords || c.defaultRule().configured != configured {
				c.reconfigure(configured, nil)
			}
			in.mergeSketches()
			return nil
		case kind == planFrame && in.version == 1, kind == limitFrame && in.version > 1:
			in.loadLimit()
		case kind == keysFrame && in.keysLimit != nil:
			err = in.loadKeys()
		case kind == accountsFrame && in.version > 1:
			err = in.loadAccounts()
		case in.Require(kind == sketchFrame && len(in.limits) > 0):
			err = in.loadSketch()
		}
		if err = errors.Join(in.Err(), err); err != nil {
			return err
		}
	}
}

func (in *loader) loadLimit() {
	limit, err := ParseLimit(in.Text())
	unit, widest, kind, name := in.Uint(), limit, defaultPlan, ""
	if in.version > 1 {
		widest.count, kind, name = int64(min(in.Uint(), math.MaxInt64)), planKind(min(in.Uint(), uint64(anonymousPlan))), in.Text()
	} else if in.More() {
		kind, name = namedPlan, in.Text()
	}
	if !in.Require(err == nil && (limit.count > 0 || in.version == 1) && widest.count >= limit.count && widest.Validate() == nil) {
		return
	}

	c, now, loaded := in.core, in.core.clock.Exact(), new(loadedLimit)
	compile := func(p *plan, kind planKind) *rule {
		return c.newRule(p, kind, limit, c.newRule(p, kind, widest, nil, now), now)
	}
	switch current := c.defaultRule(); {
	case kind != defaultPlan || limit.count == 0:
		loaded.saved = compile(new(plan), anonymousPlan)
	case current.configured == limit && current.maxCount == widest.count:
		loaded.saved, loaded.target = current, current
	default:
		loaded.saved = compile(current.plan, defaultPlan)
		loaded.target = loaded.saved
		c.activate(loaded.saved, nil)
	}
	if p := c.namedPlan(name); kind == namedPlan && p != nil && p.ruleAt(now).countsUsage() {
		loaded.target = p.ruleAt(now)
	}
	if limit.count > 0 && in.Require(unit == loaded.saved.savedUnit()) {
		loaded.dated = in.datedGrid(loaded.saved)
	}
	if in.limits = append(in.limits, loaded); in.version == 1 || kind == defaultPlan {
		in.keysLimit = loaded
	}
}

func (in *loader) datedGrid(r *rule) *grid.Grid {
	if in.datedGrids[r.enforced.ID] == nil {
		key := bucketShapeKey(r.enforced.Step, false)
		if !r.enforced.IsBucket() {
			key = windowShapeKey(r.configured, r.maxCount)
		}
		in.datedGrids[r.enforced.ID] = new(key.newGrid())
		in.datedGrids[r.enforced.ID].Anchor(in.zero)
	}
	return in.datedGrids[r.enforced.ID]
}

// targetRule returns the rule that keys under a saved limit go to. Those whose plan has gone
// keep the limit until their next request, if keys can have limits of their own.
func (in *loader) targetRule(l *loadedLimit) *rule {
	switch c := in.core; {
	case l.target != nil:
	case c.selects:
		l.target = c.anonymousRule(l.saved.configured, in.now)
	default:
		if !c.defaultRule().countsUsage() { // the final change of limit keeps what is loaded under this one
			c.reconfigure(l.saved.configured, nil)
		}
		l.target = c.defaultRule()
	}
	return l.target.latest(in.now)
}

// readFrameTime reads the time at which a frame was saved.
func (in *loader) readFrameTime() {
	in.savedAt, in.now = in.date.Add(time.Duration(min(in.Uint(), math.MaxInt64))), in.core.clock.Exact()
}

// timeSinceSaved is 0 if the clock is too far behind the snapshot's, and otherwise may be negative.
func (in *loader) timeSinceSaved() time.Duration {
	if passed := in.core.wall.Date(in.now).Sub(in.savedAt); passed >= -maxSkew {
		return passed
	}
	return 0
}

// steps returns the steps of a limit's grid at which the frame was saved, and is loaded.
func (in *loader) steps(l *loadedLimit) (saved, present int64) {
	present = l.saved.grid().Step(in.now)
	if in.timeSinceSaved() == 0 {
		return present, present
	}
	then, now := l.dated.Ahead(int64(in.savedAt.Sub(in.zero))), l.dated.Ahead(int64(max(in.core.wall.Date(in.now).Sub(in.zero), 0)))
	return present - (now - then), present
}
