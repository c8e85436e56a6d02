#include "textflag.h"

GLOBL original<>(SB), NOPTR, $8
GLOBL seconds<>(SB), NOPTR, $8

TEXT ·skew(SB), NOSPLIT, $0-16
	MOVQ seconds+8(FP), AX
	MOVQ AX, seconds<>(SB)
	MOVQ slot+0(FP), CX
	MOVQ (CX), AX
	MOVQ AX, original<>(SB)
	LEAQ skewed<>(SB), AX
	MOVQ AX, (CX)
	RET

// This is called as C is: DI is the clock, and SI the timespec.
TEXT skewed<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ original<>(SB), AX
	TESTL DI, DI
	JZ wall
	JMP AX

wall:
	PUSHQ SI
	CALL AX
	POPQ SI
	MOVQ seconds<>(SB), CX
	MOVQ (CX), CX
	ADDQ CX, (SI)
	RET
