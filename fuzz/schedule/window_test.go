//go:build schedule

package schedule

import (
	"errors"
	"testing"
)

// payEach charges each cost, a tick after the last.
func payEach(from int64, costs ...uint64) windowAction {
	return func(rig *windowRig) {
		for i, cost := range costs {
			pay(from+int64(i), cost)(rig)
		}
	}
}

var windowRaces = []windowRace{
	{
		name:  "a list against an append of a head of several slots",
		limit: 7, ticks: 4, tick: oneStep,
		before:      payEach(1, 1, 1, 1, 1),
		threads:     []windowAction{freezeAndList(5), pay(5, 1)},
		preemptions: 3,
	},
	{
		name:  "a list against an append that overwrites the hinted base",
		limit: 7, ticks: 6, tick: oneStep,
		before:      payEach(1, 1, 1, 1, 1, 1, 1, 1, 1),
		threads:     []windowAction{freezeAndList(9), pay(9, 1)},
		preemptions: 3,
	},
	{
		name:  "a head rises again after its slot is recorded",
		limit: 3, ticks: 3, tick: noSteps,
		before:  pay(0, 1),
		threads: []windowAction{pay(0, 1), pay(1, 1)},
	},
	{
		name:  "two callers record a head that has risen again",
		limit: 3, ticks: 6, tick: noSteps,
		threads:     []windowAction{payEach(13, 1, 2), payEach(13, 1, 1)},
		preemptions: 2,
	},
	{
		name:  "two entries of one slot, whose totals wrap",
		limit: 7, ticks: 2, tick: noSteps,
		before:      payEach(0, 1, 2, 1, 2),
		threads:     []windowAction{pay(3, 2), pay(4, 2), pay(4, 2)},
		preemptions: 2,
	},
	{
		name:  "a caller finds its head recorded, and then the history goes round",
		limit: 7, ticks: 7, tick: noSteps,
		before:      inOrder(pay(16, 1), pay(21, 1)),
		threads:     []windowAction{pay(26, 1), inOrder(pay(25, 1), pay(27, 1), pay(32, 1), pay(36, 1))},
		preemptions: 2,
	},
	{
		name:  "an append of two slots, between which another caller appends",
		limit: 3, ticks: 8, tick: oneStep,
		before:      inOrder(payEach(2, 1, 1), pay(8, 1), pay(22, 1)),
		threads:     []windowAction{inOrder(pay(27, 1), pay(32, 1)), inOrder(pay(27, 1), pay(29, 1))},
		preemptions: 2,
	},
	{
		name:  "a denial whose history has later slots",
		limit: 4, ticks: 7, tick: noSteps,
		threads:     []windowAction{pay(13, 2), inOrder(pay(15, 1), pay(17, 1), pay(17, 2), payEach(24, 1, 2))},
		preemptions: 2,
	},
	{
		name:  "a history is sealed at the place of its hint",
		limit: 3, ticks: 5, tick: sevenSteps,
		before:      inOrder(payEach(2, 1, 1), pay(6, 1), pay(9, 1), payEach(26, 1, 1, 1)),
		threads:     []windowAction{pay(30, 1), pay(32, 1), pay(32, 1)},
		preemptions: 2,
	},
	{
		name:  "an append of a head that was replaced in its own slot",
		limit: 15, ticks: 3, tick: twoSteps,
		before:      inOrder(payEach(3, 3, 6), pay(6, 2)),
		threads:     []windowAction{pay(7, 2), inOrder(pay(6, 5), pay(8, 6))},
		preemptions: 2,
	},
	{
		name:  "a move for a head that was replaced in its own slot",
		limit: 7, ticks: 5, tick: oneStep,
		before:      inOrder(pay(14, 2), pay(16, 2), payEach(18, 1, 2)),
		threads:     []windowAction{pay(20, 1), inOrder(payEach(19, 2, 1), payEach(20, 2, 2, 1), look(23), pay(24, 1))},
		preemptions: 3,
	},
	{
		name:  "a verdict whose base is overwritten",
		limit: 5, ticks: 4, tick: oneStep,
		before:      payEach(1, 1, 1, 1, 1, 1, 1),
		threads:     []windowAction{pay(7, 1), payEach(6, 1, 1)},
		preemptions: 2,
	},
	{
		name:  "a move whose base is overwritten",
		limit: 7, ticks: 4, tick: oneStep,
		before:      payEach(0, 1, 2, 1, 1, 2, 1),
		threads:     []windowAction{pay(6, 1), payEach(5, 1, 2)},
		preemptions: 2,
	},
	{
		name:  "a list against appends that go round",
		limit: 3, ticks: 3, tick: noSteps,
		before:      payEach(0, 1, 1, 1),
		threads:     []windowAction{freezeAndList(3), payEach(3, 1, 1, 1), inOrder(holds(3), pay(4, 1))},
		preemptions: 2,
	},
}

func TestWindow(t *testing.T) {
	for _, race := range windowRaces {
		t.Run(race.name, func(t *testing.T) { explore(t, race.preemptions, fewRotations, race.program) })
	}
}

// Hints that were set back would cost the next caller a walk as long as the stall.
func TestWindowHintsSurviveAStalledCaller(t *testing.T) {
	const span, stall = 50, 20
	race := windowRace{limit: span + 1, ticks: span, tick: noSteps, before: steady(0, 2*span)}
	for name, stalled := range map[string]windowAction{
		"an append": pay(2*span, 1),
		// Its head has been charged without a look at the history, so the base has moved since the hint.
		"a denial": inOrder(pay(3*span, 1), pay(3*span, span+1)),
	} {
		t.Run(name, func(t *testing.T) {
			program := func() ([]func(), func() error) {
				rig := race.newRig(t)
				return stage(rig, race.before, []windowAction{stalled, steady(3*span+1, 3*span+stall)}), func() error {
					if rig.stepsOf(look(0)) > stall {
						return errors.New("the next caller has to search for the end")
					}
					return rig.err
				}
			}
			if _, err := Preempt(program, 1); err != nil {
				t.Fatal(err)
			}
		})
	}
}

// A snapshot lists rings that are in use, and a busy one is appended to during every pass.
func TestAListOfABusyWindowEnds(t *testing.T) {
	const span, charges = 50, 1000
	program := func() ([]func(), func() error) {
		rig := windowRace{limit: span + 1, ticks: span, tick: noSteps}.newRig(t)
		list := func(rig *windowRig) {
			r := rig.read(0)
			rig.Charges(r.Head, *rig.history.Load(), r.slot)
			ensure(len(rig.charges) < charges, "the list ended only when the traffic did")
		}
		return stage(rig, steady(0, 2*span), []windowAction{list, steady(2*span, charges)}), func() error { return rig.err }
	}
	s := &search{program: program, maxSteps: maxSerialSteps}
	if s.try(func(r *run, among threadSet) int { return among.from(min(len(r.trace)%8, 1)) }); s.err != nil {
		t.Fatal(s.err)
	}
}
