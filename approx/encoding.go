package approx

import (
	"cmp"
	"math/bits"
)

const (
	// packedKeptBits is the part of a word that packed cells share under Keep.
	packedKeptBits = 48
	// elapsedBits is the least that a packed cell has, under Drain, beyond its amount.
	elapsedBits = 4
)

// An encoding says how words hold cells. A cell has a value in each of lanes words,
// which falls by drain in a unit of time.
//
// Under Drain, a value is one bit field:
//
//	| frozen | value | value | ... |
//
// Under Keep, units of time use the lanes in rotation, and an amount is added to a floor
// that takes Keep units to drain. All amounts in a word are of one unit, so they share
// the high bits of their values:
//
//	| frozen | unit | amount | amount | ... |
type encoding struct {
	drain, floor, most uint64
	// horizon is for how many units after a page's epoch a value fits its field.
	horizon               int64
	fieldMask, sharedMask uint64
	fieldBits             uint
	lanes, cellsPerWord   int
	keeps                 bool
}

func newEncoding(cfg Config) encoding {
	e := encoding{drain: cfg.Drain, most: cmp.Or(cfg.MaxAmount, cfg.amountLimit()), lanes: max(cfg.Keep, 1), keeps: cfg.Keep > 0}
	payloadBits, requiredBits := 63, bits.Len64(e.most)+elapsedBits
	if e.keeps {
		if payloadBits, requiredBits = keptBits, bits.Len64(e.most); 2*requiredBits <= packedKeptBits {
			payloadBits = packedKeptBits
		}
		e.drain = 1 << payloadBits
		e.floor = uint64(cfg.Keep-1) * e.drain
	}
	e.cellsPerWord = max(payloadBits/requiredBits, 1)
	e.fieldBits = uint(payloadBits / e.cellsPerWord)
	e.fieldMask, e.sharedMask = 1<<e.fieldBits-1, ^uint64(0)<<payloadBits
	headroom := uint64(maxElapsed)
	if !e.keeps {
		headroom = min(headroom, e.fieldMask-e.most)
	}
	e.horizon = int64(headroom / e.drain)
	return e
}

// locateCell returns the first word of a page's cell, and the cell's bit offset in it.
func (e *encoding) locateCell(cell int) (word int, shift uint) {
	group, field := uint32(cell)/uint32(e.cellsPerWord), uint32(cell)%uint32(e.cellsPerWord)
	return int(group) * e.lanes, uint(field) * e.fieldBits
}

// extract returns the value at shift. It includes the frozen bit.
func (e *encoding) extract(word uint64, shift uint) uint64 {
	return word&e.sharedMask | word>>shift&e.fieldMask
}

// insert returns word with a higher value at shift. A value of a later unit clears the
// other cells, which have expired.
func (e *encoding) insert(word uint64, shift uint, value uint64) uint64 {
	word = max(word, value&e.sharedMask)
	return word&^(e.fieldMask<<shift) | value&e.fieldMask<<shift
}

// decodeAmount returns what is left of the cell at shift after values have fallen by drained.
func (e *encoding) decodeAmount(word uint64, shift uint, drained uint64) uint64 {
	return (max(e.extract(word, shift), drained) - drained) & e.fieldMask
}

// subtract lowers every value in word by drained, to no less than 0.
func (e *encoding) subtract(word, drained uint64) (result uint64) {
	if e.keeps || word == 0 {
		return max(word, drained) - drained
	}
	for i := range uint(e.cellsPerWord) {
		result |= e.decodeAmount(word, i*e.fieldBits, drained) << (i * e.fieldBits)
	}
	return result
}
