// Package fingerprint reduces keys to 64 bits under a random secret, so that
// whoever chooses the keys cannot choose where they land or which collide.
package fingerprint

import (
	"encoding/binary"
	"hash/maphash"
	"net/netip"
	"reflect"
	"unsafe"

	"github.com/cespare/xxhash/v2"
)

// ipv4Space is the top half of the word that stands for an IPv4 address. As an
// IPv6 prefix it is multicast, which no client sends from.
const ipv4Space = 0xffff_ffff

// A Hasher fingerprints keys of one type. Keys that are == get one fingerprint.
type Hasher[K comparable] struct {
	Seed   maphash.Seed
	secret uint64
	layout
	lasting *lasting[K] // nil unless fingerprints must outlive the process
}

// New returns a hasher with a new secret, or an error if values of K cannot be
// told apart reliably.
func New[K comparable]() (Hasher[K], error) {
	l, err := layoutOf(reflect.TypeFor[K]())
	if err != nil {
		return Hasher[K]{}, err
	}
	return Hasher[K]{Seed: maphash.MakeSeed(), secret: NewSecret()[0], layout: l}, nil
}

// Sum returns the key's fingerprint.
func (h *Hasher[K]) Sum(key K) uint64 {
	// The casts are those of a type switch that also takes named types. Sizes
	// are constant in each instantiation, which removes the impossible cases.
	p := unsafe.Pointer(&key)
	switch size := unsafe.Sizeof(key); {
	case size == 8 && h.kind == integerKey:
		return sumWord(*(*uint64)(p), h.secret)
	case size == 4 && h.kind == integerKey:
		return sumWord(uint64(*(*uint32)(p)), h.secret)
	case size == 2 && h.kind == integerKey:
		return sumWord(uint64(*(*uint16)(p)), h.secret)
	case size == 1 && h.kind == integerKey:
		return sumWord(uint64(*(*uint8)(p)), h.secret)
	case size == unsafe.Sizeof(netip.Addr{}) && h.kind == addressKey:
		if word, ok := addressWord(*(*netip.Addr)(p)); ok {
			return sumWord(word, h.secret)
		}
	}
	if h.lasting != nil {
		return h.lasting.sum(key)
	}
	if unsafe.Sizeof(key) >= unsafe.Sizeof(netip.Addr{}) && len(h.addresses) > 0 {
		if zones, found := takeZones(p, h.addresses, h.Seed); found {
			return maphash.Comparable(h.Seed, [2]uint64{maphash.Comparable(h.Seed, key), zones})
		}
	}
	return maphash.Comparable(h.Seed, key)
}

// SumAll is [Hasher.Sum] for each key.
func (h *Hasher[K]) SumAll(keys []K, sums []uint64) {
	plain := h.Plain()
	for i, key := range keys {
		if plain {
			sums[i] = maphash.Comparable(h.Seed, key)
		} else {
			sums[i] = h.Sum(key)
		}
	}
}

// Plain reports whether [Hasher.Sum] is just [maphash.Comparable] under the Seed.
func (h *Hasher[K]) Plain() bool {
	return h.kind == otherKey && h.lasting == nil && len(h.addresses) == 0
}

// takeZones removes the zones from the addresses in a key, and hashes their text.
// An address holds its zone by a pointer that can differ after a collection, so
// hashing that would give a link-local client a new bucket every time.
func takeZones(key unsafe.Pointer, addresses []uintptr, seed maphash.Seed) (sum uint64, found bool) {
	type link struct {
		before uint64
		offset uintptr
		zone   string
	}
	for _, offset := range addresses {
		addr := (*netip.Addr)(unsafe.Add(key, offset))
		if zone := addr.Zone(); zone != "" {
			sum, found = maphash.Comparable(seed, link{sum, offset, zone}), true
			*addr = netip.AddrFrom16(addr.As16()) // WithZone would make every key escape
		}
	}
	return sum, found
}

// sumWord never collides: XXH64 is a bijection on eight bytes. It must not be
// used on longer keys, where some pairs collide whatever the seed.
func sumWord(word, secret uint64) uint64 {
	var b [8]byte
	binary.LittleEndian.PutUint64(b[:], word^secret)
	return xxhash.Sum64(b[:])
}

// addressWord packs an IPv4 address, or an IPv6 address masked to /64 or less,
// into a word that no other address has.
func addressWord(addr netip.Addr) (word uint64, ok bool) {
	if addr.Is4() {
		b := addr.As4()
		return ipv4Space<<32 | uint64(binary.BigEndian.Uint32(b[:])), true
	}
	b := addr.As16()
	prefix, host := binary.BigEndian.Uint64(b[:8]), binary.BigEndian.Uint64(b[8:])
	return prefix, host == 0 && prefix>>32 != ipv4Space && addr.Is6() && addr.Zone() == ""
}
