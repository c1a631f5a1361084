package ring_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weir/weir/ring"
)

// build gives a window charges, in a history of at most that many words.
func build(w *ring.Window, charges []ring.Charge, most int) (head ring.Head, history ring.History) {
	head = w.Build(charges, func(words int) ring.History {
		history = make(ring.History, min(words, most))
		return history
	})
	return head, history
}

func TestChargesListsWhatWasSpentAndBuildRestoresIt(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, span := range []int64{1, 2, 61, 5000} {
		k := newKey(1e6, span)
		var want []ring.Charge
		for slot := int64(0); slot < 10*span; slot += 1 + random.Int64N(1+span/20) {
			cost := 1 + random.Uint64N(1<<random.IntN(8))
			k.spend(slot, cost)
			want = append(slices.DeleteFunc(want, func(c ring.Charge) bool { return slot-c.Slot >= span }), ring.Charge{Slot: slot, Amount: cost})
			if got := k.window.Charges(k.window.Unpack(k.head.Load(), 0), *k.history.Load(), slot); !slices.Equal(got, want) {
				t.Fatalf("in %d slots: got %v, want %v", span, got, want)
			}
			head, history := build(&k.window, want, 1<<20)
			if got := k.window.Charges(head, history, slot); !slices.Equal(got, want) {
				t.Fatalf("in %d slots: built %v, want %v", span, got, want)
			}
		}
	}
}

func TestBuildMergesTheOldestChargesIfItIsShortOfWords(t *testing.T) {
	w := newKey(ring.MaxLimit, 5000).window
	charges := []ring.Charge{{Slot: 1, Amount: 1}, {Slot: 2, Amount: 20}, {Slot: 3, Amount: 300}, {Slot: 4, Amount: 4000}}
	for words, want := range map[int][]ring.Charge{
		0: {{Slot: 4, Amount: 4321}},
		4: {{Slot: 3, Amount: 321}, {Slot: 4, Amount: 4000}},
	} {
		head, history := build(&w, charges, words)
		if got := w.Charges(head, history, 4); !slices.Equal(got, want) {
			t.Errorf("with %d words: got %v, want %v", words, got, want)
		}
	}
}
