// Package once makes single-use flags that can be copied, for a fraction of an allocation each.
package once

import (
	"sync/atomic" //nolint:depguard // the slabs outlive a schedule, so stepping them would make none repeat

	"github.com/weir/weir/engine/internal/cpu"
)

const (
	slabWords = 15
	slabFlags = 32 * slabWords
	// stripeCount is that of the distinct values of [cpu.Processor].
	stripeCount = 256
)

// A slab is one cache line of flags, which is all that a long-lived flag keeps from the collector.
type slab struct {
	issued atomic.Uint32
	used   [slabWords]atomic.Uint32
}

// stripes has each processor's current slab. An entry is written once for each slab.
var stripes [stripeCount]atomic.Pointer[slab]

// A Flag can be used once, through any of its copies. The zero Flag cannot be used.
type Flag struct {
	slab  *slab
	index uint32
}

// New returns an unused flag. It takes no lock, and allocates once in 480 calls.
func New(p cpu.Processor) Flag {
	stripe := &stripes[p%stripeCount]
	if s := stripe.Load(); s != nil {
		if index := s.issued.Add(1) - 1; index < slabFlags {
			return Flag{s, index}
		}
	}
	s := new(slab)
	s.issued.Store(1)
	stripe.Store(s)
	return Flag{slab: s}
}

// Use reports whether this is the flag's first use.
func (f Flag) Use() bool {
	bit := uint32(1) << (f.index % 32)
	return f.slab != nil && f.slab.used[f.index/32].Or(bit)&bit == 0
}
