//go:build (amd64 || arm64) && !purego

package shard

import "unsafe"

// prefetchAddress asks for a cache line and the one after it, which a search reaches often
// enough. Unlike a load, it lets later instructions retire meanwhile, and cannot fault.
func prefetchAddress(address uintptr)

func prefetch(p unsafe.Pointer) { prefetchAddress(uintptr(p)) }

// hintsAreSafe is set where any address may be prefetched.
const hintsAreSafe = true
