package trace

import "hash/maphash"

// A digest stands for a text. Of 100 million, two share one with a chance under 1 in 10^13.
type digest struct {
	high uint64
	low  uint32
}

var digestSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func digestOf(text string) digest {
	return digest{maphash.String(digestSeeds[0], text), uint32(maphash.String(digestSeeds[1], text))}
}

// An index numbers texts from 0, in the order that it first sees them. With a million keys, a map
// takes three cache misses in a row for each, which was a third of a replay. This takes one, and
// [index.warm] lets a block's overlap.
type index struct {
	slots []slot // a power of two, and at most half full
	count uint32
	// touched keeps the loads of warm from being dropped.
	touched uint32
}

type slot struct {
	high uint64
	low  uint32
	next uint32 // the number plus one, or 0 if the slot is free
}

func newIndex() *index { return &index{slots: make([]slot, 1024)} }

func (x *index) warm(rows []row) {
	for i := range rows {
		x.touched += x.slots[rows[i].digest.high&uint64(len(x.slots)-1)].next
	}
}

func (x *index) number(d digest) (n uint32, isNew bool) {
	s := x.find(d)
	if s.next != 0 {
		return s.next - 1, false
	}
	x.count++
	if *s = (slot{d.high, d.low, x.count}); int(x.count) > len(x.slots)/2 {
		old := x.slots
		x.slots = make([]slot, 2*len(old))
		for _, s := range old {
			if s.next != 0 {
				*x.find(digest{s.high, s.low}) = s
			}
		}
	}
	return x.count - 1, true
}

func (x *index) find(d digest) *slot {
	for i := d.high; ; i++ {
		if s := &x.slots[i&uint64(len(x.slots)-1)]; s.next == 0 || s.high == d.high && s.low == d.low {
			return s
		}
	}
}
