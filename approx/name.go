package approx

import (
	"encoding/binary"
	"hash/maphash"
	"unicode/utf8"

	"go.uber.org/atomic"
)

// MaxKeyBytes is how much of a key a [Top] keeps.
const MaxKeyBytes = 64

// A name holds a key's text in place, so that keeping it allocates nothing.
// Writers can race and leave a mixture. The last word lets a reader tell, and the
// key's next sample mends it.
type name [MaxKeyBytes/wordBytes + 1]atomic.Uint64

// A text is what a name holds.
type text struct {
	bytes  [MaxKeyBytes]byte
	length uint8
	cut    bool
	tag    uint64
}

const cutBit = 1 << 7

// check returns a name's last word: a digest, above the cut and the length.
func (t text) check(seed maphash.Seed) uint64 {
	word := maphash.Comparable(seed, t)<<8 | uint64(t.length)
	if t.cut {
		word |= cutBit
	}
	return word
}

func (n *name) store(key []byte, tag uint64, seed maphash.Seed) {
	t := text{cut: len(key) > MaxKeyBytes, tag: tag}
	length := min(len(key), MaxKeyBytes)
	for t.cut && length > MaxKeyBytes-utf8.UTFMax+1 && !utf8.RuneStart(key[length]) {
		length--
	}
	t.length = uint8(copy(t.bytes[:], key[:length]))
	for i := range n {
		var word uint64
		if i < len(n)-1 {
			word = binary.LittleEndian.Uint64(t.bytes[i*wordBytes:])
		} else {
			word = t.check(seed)
		}
		if n[i].Load() != word {
			n[i].Store(word)
		}
	}
}

// load returns the name, and whether it is whole and the tag's.
func (n *name) load(tag uint64, seed maphash.Seed) (key string, cut, whole bool) {
	check := n[len(n)-1].Load()
	t := text{length: uint8(check % cutBit), cut: check&cutBit != 0, tag: tag}
	for i := range len(n) - 1 {
		binary.LittleEndian.PutUint64(t.bytes[i*wordBytes:], n[i].Load())
	}
	return string(t.bytes[:t.length]), t.cut, t.check(seed) == check
}
