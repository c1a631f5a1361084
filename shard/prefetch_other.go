//go:build !(amd64 || arm64) || purego

package shard

import (
	"unsafe"

	"go.uber.org/atomic"
)

// prefetch starts the cache miss with a load whose result nothing waits for. It is
// given the address of an atomic.
func prefetch(p unsafe.Pointer) {
	(*atomic.Uint32)(p).Load()
}

const hintsAreSafe = false

func prefetchAddress(uintptr) {}
