//go:build unix

package main

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strings"
	"unsafe"
)

// A pattern is the order in which keys are asked for.
type pattern string

const (
	uniform  pattern = "uniform"
	zipf     pattern = "Zipf"
	allNew   pattern = "all new"
	churning pattern = "churning"
)

// once reports whether a turn is the whole stream, on an empty limiter.
func (p pattern) once() bool { return p == allNew || p == churning }

const (
	zipfExponent = 1.01
	// While keys churn, about churnKeys are in use at a time, each for churnCalls calls.
	churnKeys, churnCalls = 10_000, 4
)

// address returns a different, scattered IPv4 address for every i.
func address(i int) netip.Addr {
	var b [4]byte
	binary.BigEndian.PutUint32(b[:], uint32(i+1)*2654435761)
	return netip.AddrFrom4(b)
}

// A spelling is how a key's number becomes its text.
type spelling string

const (
	ipv4  spelling = ""
	ipv6  spelling = "IPv6"
	uuid  spelling = "UUID"
	token spelling = "200-byte token"
)

// append adds a text that is different for every i.
func (s spelling) append(text []byte, i int) []byte {
	if s == ipv4 {
		return address(i).AppendTo(text)
	}
	var b [150]byte
	for at, random := 0, rand.NewPCG(uint64(i), 0); at+8 <= len(b) && (at < 16 || s == token); at += 8 {
		binary.LittleEndian.PutUint64(b[at:], random.Uint64())
	}
	switch s {
	case ipv6:
		b[0] = 0x20
		return netip.AddrFrom16([16]byte(b[:])).AppendTo(text)
	case uuid:
		return fmt.Appendf(text, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16])
	}
	return base64.URLEncoding.AppendEncode(text, b[:])
}

// recordBytes holds a length, and the longest text.
var recordBytes = map[spelling]int{ipv4: 16, ipv6: 40, uuid: 37, token: 201}

// A stream is a run of requests, laid out in order. As in a gateway that has
// just parsed it, a key's bytes are in cache when it is asked for.
type stream struct {
	records     string
	recordBytes int
}

func newStream(p pattern, keys int) stream { return ipv4.stream(p, keys) }

func (s spelling) stream(p pattern, keys int) stream {
	// Long enough to defeat the branch predictor, and for large key sets the caches.
	length, width := min(max(4*keys, 1<<16), 1<<22), recordBytes[s]
	if s == token {
		length = min(length, 1<<21)
	}
	random := rand.New(rand.NewPCG(1, uint64(keys)))
	pick := func(int) int { return random.IntN(keys) }
	switch p {
	case zipf:
		ranks := rand.NewZipf(random, zipfExponent, 1, uint64(keys-1))
		pick = func(int) int { return int(ranks.Uint64()) }
	case allNew:
		length, pick = keys, func(i int) int { return i }
	case churning:
		length, pick = keys*churnCalls, func(i int) int { return min(i/churnCalls+random.IntN(churnKeys), keys-1) }
	}

	var records strings.Builder
	records.Grow(length * width)
	record := make([]byte, width)
	for i := range length {
		record[0] = byte(len(s.append(record[1:1], pick(i))))
		records.Write(record)
	}
	return stream{records.String(), width}
}

func (s stream) len() int { return len(s.records) / s.recordBytes }

func (s stream) key(i int) string { return s.keyAt(i * s.recordBytes) }

// keyAt checks no bounds. Whatever it costs is added to every row.
func (s stream) keyAt(offset int) string {
	record := unsafe.Add(unsafe.Pointer(unsafe.StringData(s.records)), offset)
	return unsafe.String((*byte)(unsafe.Add(record, 1)), *(*byte)(record))
}

func (s stream) slice(from, to int) stream {
	return stream{s.records[from*s.recordBytes : to*s.recordBytes], s.recordBytes}
}
