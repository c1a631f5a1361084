package engine

import (
	"time"

	"github.com/weir/weir/engine/prefetch"
)

// Config describes a limiter whose keys have type K.
//
// K may be any comparable type that cannot hold a NaN, which rules out floats
// and interfaces. Two keys share a limit when they are ==. For a key of several
// parts use a struct, which needs no allocation and no separator. A pointer
// stands for its address and is not kept alive, so a later object may inherit
// its usage. For that reason unique.Handle is refused: use its value.
type Config[K comparable] struct {
	// Name tells limiters apart in a [Decision]. [Layers] require it, and so does an
	// Authority, where limiters of one name share their keys' usage.
	Name string

	// Limit is what each key may spend, unless it has a plan or a limit of its own. It is required.
	Limit Limit

	// LimitFunc returns a key's own limit, under any algorithm, or the zero Limit for that of its
	// plan or else Limit. When it starts to return another, the key takes its usage along, at its
	// next request. A limit that fails [Limit.Validate] denies as [InvalidLimit].
	//
	// It is called for every request, from many goroutines, so keep it quick.
	LimitFunc func(key K) Limit

	// Plans are other limits, by name, and Plan returns the name of a key's. A key whose name is
	// not among them has Limit. Plan is called as LimitFunc is, and usage follows a key alike.
	Plans map[string]Limit
	Plan  func(key K) string

	// MaxBytes caps the limiter's live memory. Allow 8 KiB, which is the least,
	// 37 bytes for each key with usage that still counts, and 500 for each distinct limit;
	// sliding windows, logs and keys with limits of their own need more. The default is 512 MiB, or 64 MiB with
	// SketchOnly.
	MaxBytes int64

	// Budget takes the place of MaxBytes, for limiters that share one cap.
	Budget *Budget

	// WhenFull says what becomes of a new key once MaxBytes is used up. Keys that
	// are tracked already are never evicted for it.
	WhenFull FullPolicy

	// SketchOnly keeps every key in a sketch of MaxBytes, and none by itself. Any
	// number of keys then fit. None gets more than the limit, but the more there
	// are, the more often one is denied early.
	SketchOnly bool

	// TopKeys turns on [Limiter.Hottest] and [Limiter.MostDenied]. It takes
	// 100 KiB of MaxBytes, and keeps the text of some keys in memory.
	TopKeys bool

	// Shadow has the limiter decide, charge and count as usual, but let every request go at
	// once. It is for trying a limit on real traffic. See also [Limiter.SetShadow].
	Shadow bool

	// InitialUsage is the share of its capacity that every key counts as having spent
	// at New, from 0 to 1. It keeps a restart from handing out full bursts.
	InitialUsage float64

	// WarmUp raises every limit, burst included, from a tenth to all of it over that
	// time from New, for a backend that starts cold.
	WarmUp time.Duration

	// ShedAbove is a share of the capacity, such as 0.8. A key that has used more is refused
	// at random, and more often the nearer it is to full. The default is never.
	ShedAbove float64

	// Snapshots allows [Limiter.Snapshot]. Keys must hold no pointers, and those other than
	// integers and client addresses take a slower hash, whose secret can be saved.
	Snapshots bool

	// Authority makes the limits those of a fleet. A request that no lease or known
	// denial decides then waits for it, up to a timeout. Keys must hold no pointers.
	Authority prefetch.Authority
	// Prefetch says how the Authority is used, and what happens when it fails.
	Prefetch prefetch.Options

	// Clock is the source of time. The default is the system's monotonic
	// clock, read through the processor's cycle counter where that is safe.
	Clock Clock
}

// A FullPolicy says what becomes of a new key that there is no memory for.
type FullPolicy uint8

const (
	// SketchNewKeys is the default. It limits such keys as [Config.SketchOnly]
	// does, in an eighth of MaxBytes, until there is room for them.
	SketchNewKeys FullPolicy = iota
	// DenyNewKeys denies them as [TableFull].
	DenyNewKeys
	// AllowNewKeys treats each of their requests as the key's first, and so does
	// not limit them.
	AllowNewKeys
)
