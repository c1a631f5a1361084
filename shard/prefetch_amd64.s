//go:build !purego

#include "textflag.h"

// func prefetchAddress(address uintptr)
TEXT ·prefetchAddress(SB), NOSPLIT, $0-8
	MOVQ       address+0(FP), AX
	PREFETCHT0 (AX)
	PREFETCHT0 64(AX)
	RET
