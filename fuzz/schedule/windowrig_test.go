//go:build schedule

package schedule

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"go.uber.org/atomic"

	"github.com/weir/weir/ring"
)

// The longer a tick is in slots, the fewer steps a head has bits for.
const noSteps, oneStep, twoSteps, sevenSteps = 1 << 26, 1 << 18, 1 << 13, 1

// A windowRace is threads that race on one key's ring, with no table or clock around it.
type windowRace struct {
	name        string
	limit       uint64
	ticks, tick int64 // the span, and a tick's slots
	before      windowAction
	threads     []windowAction
	preemptions int
}

func (race windowRace) program(t *testing.T) Program {
	return func() ([]func(), func() error) {
		rig := race.newRig(t)
		return stage(rig, race.before, race.threads), func() error {
			last := rig.Unpack(rig.head.Load()&^frozenHead, 0).Slot / rig.tick
			for tick := last; tick <= last+race.ticks; tick++ {
				inOrder(look(tick), holds(tick))(rig)
			}
			freezeAndList(last)(rig)
			return rig.err
		}
	}
}

const frozenHead = 1 << 63

// A windowRig holds every answer to the charges that had been made when its head was read.
type windowRig struct {
	ring.Window
	tick    int64
	head    atomic.Uint64
	history atomic.Pointer[ring.History]
	charges []ring.Charge
	err     error
}

func (race windowRace) newRig(t *testing.T) *windowRig {
	window, err := ring.New(race.limit, race.ticks*race.tick)
	if err != nil {
		t.Fatal(err)
	}
	return &windowRig{Window: window, tick: race.tick, history: *atomic.NewPointer(new(ring.History))}
}

// A reading is a head, and what it holds at a slot no earlier than its own.
type reading struct {
	ring.Head
	word  uint64
	slot  int64
	held  []ring.Charge
	total uint64
}

func (rig *windowRig) read(tick int64) reading {
	r := reading{word: rig.head.Load()}
	r.Head = rig.Unpack(r.word&^frozenHead, 0)
	r.slot = max(tick*rig.tick, r.Slot)
	for _, c := range rig.charges {
		if r.slot-c.Slot >= rig.Span() {
			continue
		}
		if r.total += c.Amount; len(r.held) > 0 && r.held[len(r.held)-1].Slot == c.Slot {
			r.held[len(r.held)-1].Amount += c.Amount
		} else {
			r.held = append(r.held, c)
		}
	}
	return r
}

func (rig *windowRig) waitFor(r reading, cost uint64) int64 {
	for _, c := range slices.Backward(r.held) {
		if cost += c.Amount; cost > rig.Limit() {
			return c.Slot + rig.Span() - r.slot
		}
	}
	return 0
}

func (rig *windowRig) wrong(r reading, answer string) {
	rig.err = errors.Join(rig.err, fmt.Errorf("at slot %d the window holds %v, but %s", r.slot, r.held, answer))
}

type windowAction = action[*windowRig]

// pay decides a cost as the engine does, unless the head is frozen.
func pay(tick int64, cost uint64) windowAction {
	return func(rig *windowRig) {
		for done := false; !done; {
			r := rig.read(tick)
			if r.word&frozenHead != 0 {
				return
			}
			next, ok := rig.Add(r.Head, r.slot, cost)
			if !ok {
				var wait int64
				if next, wait, ok = rig.consult(r, cost); ok && wait > 0 {
					return
				}
			}
			if done = ok && rig.head.CompareAndSwap(r.word, rig.Pack(next, 0)); done {
				rig.charges = append(rig.charges, ring.Charge{Slot: r.slot, Amount: cost})
			}
		}
	}
}

// steady pays a unit in each tick.
func steady(from, until int64) windowAction {
	return func(rig *windowRig) {
		for tick := from; tick < until; tick++ {
			pay(tick, 1)(rig)
		}
	}
}

func (rig *windowRig) consult(r reading, cost uint64) (next ring.Head, wait int64, ok bool) {
	history := rig.history.Load()
	next, v, ok := rig.Consult(r.Head, *history, r.slot, cost)
	if ok && (v.Total != r.total || v.Wait != rig.waitFor(r, cost)) {
		rig.wrong(r, fmt.Sprintf("the verdict on %d is %+v", cost, v))
	}
	if ok && v.Words > 0 {
		moved := make(ring.History, v.Words)
		ok = rig.Move(r.Head, r.slot, *history, moved) && rig.history.CompareAndSwap(history, &moved)
	}
	return next, v.Wait, ok
}

// look asks for the window's total.
func look(tick int64) windowAction {
	return func(rig *windowRig) {
		for ok := false; !ok; {
			r := rig.read(tick)
			if r.slot-r.Slot >= rig.Span() {
				return
			}
			_, _, ok = rig.consult(r, 0)
		}
	}
}

func holds(tick int64) windowAction {
	return func(rig *windowRig) {
		if r := rig.read(tick); rig.Holds(r.Head, *rig.history.Load(), r.slot) && r.total != r.Total {
			rig.wrong(r, "Holds says that nothing has left")
		}
	}
}

func freezeAndList(tick int64) windowAction {
	return func(rig *windowRig) {
		r := rig.read(tick)
		for !rig.head.CompareAndSwap(r.word, r.word|frozenHead) {
			r = rig.read(tick)
		}
		if charges := rig.Charges(r.Head, *rig.history.Load(), r.slot); !slices.Equal(charges, r.held) {
			rig.wrong(r, fmt.Sprint("it lists ", charges))
		}
	}
}

func (rig *windowRig) stepsOf(act windowAction) int {
	return steps(func() ([]func(), func() error) {
		return stage(rig, nil, []windowAction{act}), func() error { return nil }
	})
}
