package approx

import (
	"errors"
	"fmt"
	"math"
	"unsafe"
)

const (
	// MinBytes is the least budget for a sketch.
	MinBytes = 1 << 10

	// rows is how many cells a key has. More would make a wrong estimate rarer
	// while the sketch is nearly empty, and fill it sooner.
	rows = 4
	// maxPageWords bounds the work of one call, as a table's segment does.
	maxPageWords = 4096
	wordBytes    = 8
	// pageOverhead is a page's header, and the pointer to it.
	pageOverhead = 32 + 8
	// maxBytes is more than any machine could give.
	maxBytes = min(1<<40, math.MaxInt)

	defaultConfidence = 0.99
)

// A Size says how large a sketch is. Set either MaxBytes or Error.
type Size struct {
	// MaxBytes is the most memory to use, from 1 KiB.
	MaxBytes int64
	// Error is by how much an estimate may be too high, as a share of all keys'
	// amounts together, such as 0.0001.
	Error float64
	// Confidence is the chance that an estimate is within Error. The default is 0.99.
	Confidence float64
}

// A layout is a size in pages.
type layout struct {
	pagesPerRow, pageWords int
}

// layout takes the dimensions of a group: cellsPerWord cells share cellWords words.
func (s Size) layout(cellWords, cellsPerWord int) (layout, error) {
	switch {
	case s.MaxBytes == 0 && s.Error == 0:
		return layout{}, errors.New("no size is set: give MaxBytes or Error")
	case s.MaxBytes != 0 && (s.Error != 0 || s.Confidence != 0):
		return layout{}, errors.New("MaxBytes is set with Error or Confidence: keep one or the other")
	case s.MaxBytes == 0:
		return s.layoutForError(cellWords, cellsPerWord)
	case s.MaxBytes < MinBytes:
		return layout{}, fmt.Errorf("MaxBytes %d is too little: use at least %d", s.MaxBytes, MinBytes)
	}
	// Pages are powers of two, as the allocator's sizes are, and small enough for
	// the last of a row to waste little.
	rowBytes := int(min(s.MaxBytes, maxBytes)-int64(unsafe.Sizeof(Sketch{}))) / rows
	words := maxPageWords
	for words > 16 && 16*(words*wordBytes+pageOverhead) > rowBytes {
		words /= 2
	}
	return layout{rowBytes / (words*wordBytes + pageOverhead), words}, nil
}

// layoutForError uses Markov's inequality: a row of w cells is off by more than
// Error with a chance of at most 1/(w × Error), and all rows must be.
func (s Size) layoutForError(cellWords, cellsPerWord int) (layout, error) {
	confidence := s.Confidence
	if confidence == 0 {
		confidence = defaultConfidence
	}
	groups := math.Pow(1-confidence, -1.0/rows) / s.Error / float64(cellsPerWord)
	switch {
	case !(s.Error > 0 && s.Error < 1):
		return layout{}, fmt.Errorf("an Error of %v is out of range: use a share between 0 and 1, such as 0.0001", s.Error)
	case !(confidence > 0 && confidence < 1):
		return layout{}, fmt.Errorf("a Confidence of %v is out of range: use a chance between 0 and 1, such as 0.99", confidence)
	case groups*rows*float64(cellWords)*wordBytes > maxBytes:
		return layout{}, fmt.Errorf("an Error of %v needs too much memory: raise it, or set MaxBytes instead", s.Error)
	}
	words := maxPageWords
	for words > 16 && float64(4*words/cellWords) > groups {
		words /= 2
	}
	return layout{int(math.Ceil(groups / float64(words/cellWords))), words}, nil
}

func (l layout) bytes() int64 {
	return int64(unsafe.Sizeof(Sketch{})) + rows*int64(l.pagesPerRow)*int64(l.pageWords*wordBytes+pageOverhead)
}
