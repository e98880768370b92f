//go:build !purego

#include "textflag.h"

// In each kernel, DI is dst, SI is src and CX counts the blocks. A block is two registers of float32.

#define SPLAT(value, x, y) \
	MOVL         $value, AX; \
	VMOVD        AX, x; \
	VPBROADCASTD x, y

#define NEXT_BLOCK(dstBytes, srcBytes, again) \
	ADDQ $dstBytes, DI; \
	ADDQ $srcBytes, SI; \
	DECQ CX; \
	JNZ  again; \
	VZEROUPPER; \
	RET

#define UNORDERED $3
#define TO_NEAREST_EVEN $0

// The processor's conversion makes a signalling NaN quiet. So a NaN is made by moving its bits instead, which leaves
// only the top of the exponent to be set from Y14.
#define WIDEN_FLOAT16(from, to) \
	VCVTPH2PS from(SI), Y0; \
	VPMOVSXWD from(SI), Y1; \
	VPSLLD    $13, Y1, Y1; \
	VPOR      Y14, Y1, Y1; \
	VCMPPS    UNORDERED, Y0, Y0, Y2; \
	VBLENDVPS Y2, Y1, Y0, Y0; \
	VMOVDQU   Y0, to(DI)

// func widenFloat16Blocks(dst *float32, src *uint16, blocks int)
TEXT ·widenFloat16Blocks(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ blocks+16(FP), CX
	SPLAT(0x70000000, X14, Y14)

loop:
	WIDEN_FLOAT16(0, 0)
	WIDEN_FLOAT16(16, 32)
	NEXT_BLOCK(64, 32, loop)

#define WIDEN_BFLOAT16(from, to) \
	VPMOVZXWD from(SI), Y0; \
	VPSLLD    $16, Y0, Y0; \
	VMOVDQU   Y0, to(DI)

// func widenBFloat16Blocks(dst *float32, src *uint16, blocks int)
TEXT ·widenBFloat16Blocks(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ blocks+16(FP), CX

loop:
	WIDEN_BFLOAT16(0, 0)
	WIDEN_BFLOAT16(16, 32)
	NEXT_BLOCK(64, 32, loop)

// func narrowFloat16Blocks(dst *uint16, src *float32, blocks int)
TEXT ·narrowFloat16Blocks(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ blocks+16(FP), CX

loop:
	VMOVDQU     (SI), Y0
	VMOVDQU     32(SI), Y1
	VCVTPS2PH   TO_NEAREST_EVEN, Y0, X0
	VCVTPS2PH   TO_NEAREST_EVEN, Y1, X1
	VINSERTI128 $1, X1, Y0, Y0
	VMOVDQU     Y0, (DI)
	NEXT_BLOCK(32, 64, loop)

// This is shiftToEven by 16, with 1 in Y12 and 0x7fff in Y13. A NaN gets the quiet bit from Y14, and is not rounded.
#define NARROW_BFLOAT16(from, y) \
	VMOVDQU   from(SI), y; \
	VPSRLD    $16, y, Y2; \
	VPAND     Y12, Y2, Y2; \
	VPADDD    Y13, y, Y3; \
	VPADDD    Y2, Y3, Y3; \
	VCMPPS    UNORDERED, y, y, Y2; \
	VPOR      Y14, y, y; \
	VBLENDVPS Y2, y, Y3, y; \
	VPSRLD    $16, y, y

// func narrowBFloat16Blocks(dst *uint16, src *float32, blocks int)
TEXT ·narrowBFloat16Blocks(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ blocks+16(FP), CX
	SPLAT(1, X12, Y12)
	SPLAT(0x7fff, X13, Y13)
	SPLAT(0x400000, X14, Y14)

loop:
	NARROW_BFLOAT16(0, Y0)
	NARROW_BFLOAT16(32, Y1)
	VPACKUSDW Y1, Y0, Y0
	VPERMQ    $0xd8, Y0, Y0 // packing works within each lane, which swaps the middle quarters
	VMOVDQU   Y0, (DI)
	NEXT_BLOCK(32, 64, loop)
