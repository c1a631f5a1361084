//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func cpuid(leaf uint32) (eax, ecx uint32)
TEXT ·cpuid(SB), NOSPLIT, $0-16
	MOVL leaf+0(FP), AX
	XORL CX, CX
	CPUID
	MOVL AX, eax+8(FP)
	MOVL CX, ecx+12(FP)
	RET

// CURRENT leaves the processor in BX, by way of BY_STACK if it must.
#define CURRENT \
	CMPB  ·hasProcessorID(SB), $0; \
	JEQ   stack;                   \
	RDPID BX;                      \
found:

#define BY_STACK \
stack:                              \
	MOVQ   SP, BX;                  \
	SHRQ   $11, BX;                 \
	IMUL3L $const_scramble, BX, BX; \
	SHRL   $24, BX;                 \
	JMP    found

// func Current() Processor
TEXT ·Current(SB), NOSPLIT, $0-4
	CURRENT
	MOVL BX, ret+0(FP)
	RET
	BY_STACK

// func Cycles() (count, previous uint64, p Processor)
TEXT ·Cycles(SB), NOSPLIT, $0-20
	RDTSC
	CURRENT
	MOVL    BX, p+16(FP)
	SHLQ    $32, DX
	ORQ     DX, AX
	MOVQ    AX, count+0(FP)
	MOVBLZX BX, BX
	SHLL    $7, BX
	LEAQ    ·lastCounts(SB), CX
	MOVQ    (CX)(BX*1), DX
	MOVQ    AX, (CX)(BX*1)
	MOVQ    DX, previous+8(FP)
	RET
	BY_STACK
