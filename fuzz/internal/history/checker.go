package history

import (
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"
)

// A Checker holds histories to one model. It is not safe for concurrent use.
type Checker[Op comparable] struct {
	model porcupine.Model
	// passed holds digests of good histories, since most schedules repeat one.
	passed map[uint64]bool
	seed   maphash.Seed
}

// newChecker takes the model of one key. step returns every state that an
// operation may leave, and none if its result is impossible.
func newChecker[State any, Op comparable](start State, step func(State, Op) []State, equal func(a, b State) bool) *Checker[Op] {
	model := porcupine.NondeterministicModel{
		Init: func() []any { return []any{start} },
		Step: func(state, op, _ any) (next []any) {
			for _, s := range step(state.(State), op.(Op)) {
				next = append(next, s)
			}
			return next
		},
		Equal: func(a, b any) bool { return equal(a.(State), b.(State)) },
	}
	return &Checker[Op]{model: model.ToModel(), passed: map[uint64]bool{}, seed: maphash.MakeSeed()}
}

// Check returns an error that lists the calls of a key that is not linearizable.
func (c *Checker[Op]) Check(calls []Call[Op]) error {
	digest := c.digest(calls)
	if c.passed[digest] {
		return nil
	}
	byKey := map[uint64][]porcupine.Operation{}
	for _, call := range calls {
		byKey[call.Key] = append(byKey[call.Key], porcupine.Operation{Input: call.Op, Call: call.Begin, Return: call.End})
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		if !porcupine.CheckOperations(c.model, byKey[key]) {
			return fmt.Errorf("no order of the calls on key %#x fits the model:%s", key, describe(byKey[key]))
		}
	}
	c.passed[digest] = true
	return nil
}

func (c *Checker[Op]) digest(calls []Call[Op]) uint64 {
	var digest uint64
	for _, call := range calls {
		digest += maphash.Comparable(c.seed, call)
	}
	return digest
}

func describe(operations []porcupine.Operation) string {
	var text strings.Builder
	for _, o := range operations {
		fmt.Fprintf(&text, "\n\t[%d, %d] %+v", o.Call, o.Return, o.Input)
	}
	return text.String()
}
