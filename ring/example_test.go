package ring_test

import (
	"fmt"
	"log"

	"go.uber.org/atomic"

	"github.com/weir/weir/ring"
)

// A key holds one window's words. Its epoch stays at 0, which limits it to the
// window's horizon.
type key struct {
	window  ring.Window
	head    atomic.Uint64
	history atomic.Pointer[ring.History]
}

func newKey(limit uint64, span int64) *key {
	window, err := ring.New(limit, span)
	if err != nil {
		log.Fatal(err)
	}
	return &key{window: window, history: *atomic.NewPointer(new(ring.History))}
}

// spend returns 0 if it has charged the cost, and otherwise the slots to wait.
func (k *key) spend(slot int64, cost uint64) (wait int64) {
	for w := &k.window; ; {
		word := k.head.Load()
		head := w.Unpack(word, 0)
		slot = max(slot, head.Slot)
		next, ok := w.Add(head, slot, cost)
		if !ok {
			var v ring.Verdict
			history := k.history.Load()
			if next, v, ok = w.Consult(head, *history, slot, cost); ok && v.Wait > 0 {
				return v.Wait
			}
			if ok && v.Words > 0 {
				larger := make(ring.History, v.Words)
				ok = w.Move(head, slot, *history, larger) && k.history.CompareAndSwap(history, &larger)
			}
		}
		if ok && k.head.CompareAndSwap(word, w.Pack(next, 0)) {
			return 0
		}
	}
}

func Example() {
	k := newKey(5, 10) // 5 in any 10 slots
	fmt.Println(k.spend(0, 3), k.spend(4, 2), k.spend(7, 1), k.spend(7, 4), k.spend(10, 3))
	// Output: 0 0 3 7 0
}
