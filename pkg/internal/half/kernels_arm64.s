//go:build !purego

#include "textflag.h"

// In each kernel, R0 is dst, R1 is src and R2 counts the blocks. A block is two registers of halves, or four of float32.

// Go's assembler lacks these. Their operands are the numbers of registers, with the destination last. Those that end in
// 2 read or write the upper four halves.
#define FCVTL(n, d) WORD $(0x0e217800 | n<<5 | d)
#define FCVTL2(n, d) WORD $(0x4e217800 | n<<5 | d)
#define FCVTN(n, d) WORD $(0x0e216800 | n<<5 | d)
#define FCVTN2(n, d) WORD $(0x4e216800 | n<<5 | d)
#define FCMEQ(m, n, d) WORD $(0x4e20e400 | m<<16 | n<<5 | d)

#define SPLAT(value, v) \
	MOVW $value, R3; \
	VDUP R3, v.S4

#define NEXT_BLOCK(again) \
	SUB  $1, R2; \
	CBNZ R2, again; \
	RET

// The processor's conversion makes a signalling NaN quiet. So in a NaN, the one bit that V31 lacks is taken from the
// half itself. n is the number of v.
#define WIDEN_FLOAT16(convert, shift, from, halves, n, v) \
	convert(from, n); \
	shift $13, halves, V6.S4; \
	FCMEQ(n, n, 7); \
	VORR  V31.B16, V7.B16, V7.B16; \
	VBIF  V7.B16, V6.B16, v.B16

// func widenFloat16Blocks(dst *float32, src *uint16, blocks int)
TEXT ·widenFloat16Blocks(SB), NOSPLIT, $0-24
	MOVD dst+0(FP), R0
	MOVD src+8(FP), R1
	MOVD blocks+16(FP), R2
	SPLAT(0xffbfffff, V31)

loop:
	VLD1.P 32(R1), [V4.H8, V5.H8]
	WIDEN_FLOAT16(FCVTL, VUSHLL, 4, V4.H4, 0, V0)
	WIDEN_FLOAT16(FCVTL2, VUSHLL2, 4, V4.H8, 1, V1)
	WIDEN_FLOAT16(FCVTL, VUSHLL, 5, V5.H4, 2, V2)
	WIDEN_FLOAT16(FCVTL2, VUSHLL2, 5, V5.H8, 3, V3)
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0)
	NEXT_BLOCK(loop)

// func widenBFloat16Blocks(dst *float32, src *uint16, blocks int)
TEXT ·widenBFloat16Blocks(SB), NOSPLIT, $0-24
	MOVD dst+0(FP), R0
	MOVD src+8(FP), R1
	MOVD blocks+16(FP), R2
	VEOR V31.B16, V31.B16, V31.B16

loop:
	VLD1.P 32(R1), [V4.H8, V5.H8]
	VZIP1  V4.H8, V31.H8, V0.H8
	VZIP2  V4.H8, V31.H8, V1.H8
	VZIP1  V5.H8, V31.H8, V2.H8
	VZIP2  V5.H8, V31.H8, V3.H8
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0)
	NEXT_BLOCK(loop)

// func narrowFloat16Blocks(dst *uint16, src *float32, blocks int)
TEXT ·narrowFloat16Blocks(SB), NOSPLIT, $0-24
	MOVD dst+0(FP), R0
	MOVD src+8(FP), R1
	MOVD blocks+16(FP), R2

loop:
	VLD1.P 64(R1), [V0.S4, V1.S4, V2.S4, V3.S4]
	FCVTN(0, 4)
	FCVTN2(1, 4)
	FCVTN(2, 5)
	FCVTN2(3, 5)
	VST1.P [V4.H8, V5.H8], 32(R0)
	NEXT_BLOCK(loop)

// This is the sum in shiftToEven by 16, with 1 in V29 and 0x7fff in V30. A NaN gets the quiet bit from V31, and is not
// rounded. n is the number of v.
#define ROUND_BFLOAT16(n, v) \
	VUSHR $16, v.S4, V6.S4; \
	VAND  V29.B16, V6.B16, V6.B16; \
	VADD  V30.S4, V6.S4, V6.S4; \
	VADD  v.S4, V6.S4, V6.S4; \
	FCMEQ(n, n, 7); \
	VORR  V31.B16, v.B16, v.B16; \
	VBIT  V7.B16, V6.B16, v.B16

// func narrowBFloat16Blocks(dst *uint16, src *float32, blocks int)
TEXT ·narrowBFloat16Blocks(SB), NOSPLIT, $0-24
	MOVD dst+0(FP), R0
	MOVD src+8(FP), R1
	MOVD blocks+16(FP), R2
	SPLAT(1, V29)
	SPLAT(0x7fff, V30)
	SPLAT(0x400000, V31)

loop:
	VLD1.P 64(R1), [V0.S4, V1.S4, V2.S4, V3.S4]
	ROUND_BFLOAT16(0, V0)
	ROUND_BFLOAT16(1, V1)
	ROUND_BFLOAT16(2, V2)
	ROUND_BFLOAT16(3, V3)
	VUZP2  V1.H8, V0.H8, V4.H8
	VUZP2  V3.H8, V2.H8, V5.H8
	VST1.P [V4.H8, V5.H8], 32(R0)
	NEXT_BLOCK(loop)
