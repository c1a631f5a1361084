package engine_test

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"unsafe"

	"github.com/weir/weir/engine"
)

// A heap is all the memory that can be reached from a value, but for the counts, of which
// each processor has its own.
type heap map[*byte]*region

type region struct {
	name         string
	live, before []byte
}

func (h heap) walk(v reflect.Value) {
	switch t := v.Type(); {
	case t.PkgPath() == "sync/atomic" && strings.HasPrefix(t.Name(), "Pointer["):
		h.follow(t.Field(0).Type.Elem().Elem(), v.FieldByName("v").UnsafePointer(), 1)
	case t.Kind() == reflect.Pointer:
		h.follow(t.Elem(), v.UnsafePointer(), 1)
	case t.Kind() == reflect.Slice:
		h.follow(t.Elem(), v.UnsafePointer(), v.Len())
	case t.Kind() == reflect.Interface && !v.IsNil():
		h.walk(v.Elem())
	case t.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			h.walk(field)
		}
	case t.Kind() == reflect.Array, t.Kind() == reflect.Map:
		for _, item := range v.Seq2() {
			h.walk(item)
		}
	}
}

func (h heap) follow(t reflect.Type, p unsafe.Pointer, items int) {
	size := items * int(t.Size())
	if r := h[(*byte)(p)]; p == nil || size == 0 || t.String() == "tally.Stripe" || r != nil && len(r.live) >= size {
		return
	}
	live := unsafe.Slice((*byte)(p), size)
	h[(*byte)(p)] = &region{t.String(), live, bytes.Clone(live)}
	h.walk(reflect.NewAt(reflect.ArrayOf(items, t), p).Elem())
}

type cacheLine struct {
	of     string
	number uintptr
}

// mostWritten returns the cache line that most of the calls changed, and how many did.
func mostWritten(root reflect.Value, calls int, call func(i int)) (most cacheLine, writers int) {
	h, written := heap{}, map[cacheLine]int{}
	h.walk(root)
	for i := range calls {
		call(i)
		lines := map[cacheLine]bool{}
		for _, r := range h {
			for at := 0; !bytes.Equal(r.live[at:], r.before[at:]); at++ {
				if r.before[at] != r.live[at] {
					r.before[at], lines[cacheLine{r.name, uintptr(unsafe.Pointer(&r.live[at])) / 64}] = r.live[at], true
				}
			}
		}
		for line := range lines {
			if written[line]++; written[line] > writers {
				most, writers = line, written[line]
			}
		}
	}
	return most, writers
}

// A line that every call wrote would hold all the cores to the speed of one.
func TestNoCacheLineIsWrittenByEveryCall(t *testing.T) {
	skipIfShort(t) // the race detector objects to reading the limiter's memory
	const keys = 200
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		for name, cfg := range map[string]engine.Config[int]{
			"plain":           {},
			"portable":        {Clock: engine.PortableClock{}},
			"in shadow":       {Shadow: true},
			"shedding, plans": {ShedAbove: 0.5, Plan: func(int) string { return "" }},
		} {
			cfg.Name, cfg.Limit = "name", parse(t, limit(5, "30d"))
			lim := open(t, cfg)
			layers := must(engine.NewLayers(engine.By(lim, func(key int) int { return key })))
			passingKeys(lim, 0, keys)
			for range 2 { // admitting, then denying
				for verb, call := range map[string]func(int){
					"Allow":      func(key int) { lim.Allow(key) },
					"AllowBatch": func(key int) { lim.AllowBatch([]int{key}, make([]bool, 1)) },
					"Take":       func(key int) { lim.Take(key, 1) },
					"Peek":       func(key int) { lim.Peek(key, 1) },
					"Layers":     func(key int) { layers.Take(key, 1) },
				} {
					held := lim.Stats().Bytes
					line, writers := mostWritten(reflect.ValueOf(lim), keys, call)
					if grew := lim.Stats().Bytes != held; writers > keys/2 && !grew { // a new ring is counted against the cap
						t.Errorf("%s, %s: %d of %d calls wrote one line of a %s", name, verb, writers, keys, line.of)
					}
				}
			}
		}
	})
}

func TestALineThatEveryCallWritesIsFound(t *testing.T) {
	skipIfShort(t)
	lim := open(t, engine.Config[int]{Limit: parse(t, "1000/30d")})
	lim.Allow(0)
	line, writers := mostWritten(reflect.ValueOf(lim), 100, func(int) { lim.Allow(0) })
	equal(t, "the line's owner", line.of, "shard.bucket")
	equal(t, "its writers", writers, 100)
}
