//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Zipping the first half of n registers with the second, log2(n) times over, transposes an n x n square. Each lane of the
// registers has a square of its own, and the upper one is read R8 bytes further on.

#define LOAD(x, y) \
	VMOVDQU     (SI), x; \
	VINSERTI128 $1, (SI)(R8*1), y, y; \
	ADDQ        DX, SI

// Each store asks for the line that the next strip will write in its place, R12 bytes further on.
#define STORE(y) \
	VMOVDQU    y, (R9); \
	PREFETCHT0 (R9)(R12*1); \
	ADDQ       AX, R9

#define ZIP(lo, hi, a, b, first, second) \
	lo b, a, first; \
	hi b, a, second

#define ZIP_UP(lo, hi) \
	ZIP(lo, hi, Y0, Y4, Y8, Y9); \
	ZIP(lo, hi, Y1, Y5, Y10, Y11); \
	ZIP(lo, hi, Y2, Y6, Y12, Y13); \
	ZIP(lo, hi, Y3, Y7, Y14, Y15)

#define ZIP_DOWN(lo, hi) \
	ZIP(lo, hi, Y8, Y12, Y0, Y1); \
	ZIP(lo, hi, Y9, Y13, Y2, Y3); \
	ZIP(lo, hi, Y10, Y14, Y4, Y5); \
	ZIP(lo, hi, Y11, Y15, Y6, Y7)

#define ZIP_AND_STORE_EIGHT(lo, hi) \
	ZIP_UP(lo, hi); ZIP_DOWN(lo, hi); ZIP_UP(lo, hi); \
	STORE(Y8); STORE(Y9); STORE(Y10); STORE(Y11); STORE(Y12); STORE(Y13); STORE(Y14); STORE(Y15)

// Sixteen rows of bytes leave no register free, so the first zip is done while loading, for one half at a time.
#define LOAD_ZIPPED(half, x, y) \
	VMOVDQU     (SI)(DX*8), X8; \
	VINSERTI128 $1, (SI)(R10*1), Y8, Y8; \
	LOAD(x, y); \
	half        Y8, y, y

#define HALF_OF_BYTES(half) \
	MOVQ BX, SI; \
	LOAD_ZIPPED(half, X0, Y0); LOAD_ZIPPED(half, X1, Y1); LOAD_ZIPPED(half, X2, Y2); LOAD_ZIPPED(half, X3, Y3); \
	LOAD_ZIPPED(half, X4, Y4); LOAD_ZIPPED(half, X5, Y5); LOAD_ZIPPED(half, X6, Y6); LOAD_ZIPPED(half, X7, Y7); \
	ZIP_AND_STORE_EIGHT(VPUNPCKLBW, VPUNPCKHBW)

#define START_BLOCK \
	MOVQ BX, SI; \
	MOVQ DI, R9

#define NEXT_BLOCK(again) \
	LEAQ (BX)(R8*2), BX; \
	ADDQ $32, DI; \
	DECQ CX; \
	JNZ  again; \
	VZEROUPPER; \
	RET

// func transposeStrip(dst, src unsafe.Pointer, dstPitch, srcPitch, blocks, size int)
TEXT ·transposeStrip(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), BX
	MOVQ dstPitch+16(FP), AX
	MOVQ srcPitch+24(FP), DX
	MOVQ blocks+32(FP), CX
	MOVQ size+40(FP), R11
	LEAQ (DX)(DX*1), R8
	LEAQ (AX)(AX*1), R12
	CMPQ R11, $8
	JEQ  eightBytes
	ADDQ R8, R8
	ADDQ R12, R12
	CMPQ R11, $4
	JEQ  fourBytes
	ADDQ R8, R8
	ADDQ R12, R12
	CMPQ R11, $2
	JEQ  twoBytes
	ADDQ R8, R8
	ADDQ R12, R12
	LEAQ (R8)(DX*8), R10

oneByte:
	START_BLOCK
	HALF_OF_BYTES(VPUNPCKLBW)
	HALF_OF_BYTES(VPUNPCKHBW)
	NEXT_BLOCK(oneByte)

twoBytes:
	START_BLOCK
	LOAD(X0, Y0); LOAD(X1, Y1); LOAD(X2, Y2); LOAD(X3, Y3)
	LOAD(X4, Y4); LOAD(X5, Y5); LOAD(X6, Y6); LOAD(X7, Y7)
	ZIP_AND_STORE_EIGHT(VPUNPCKLWD, VPUNPCKHWD)
	NEXT_BLOCK(twoBytes)

fourBytes:
	START_BLOCK
	LOAD(X0, Y0); LOAD(X1, Y1); LOAD(X2, Y2); LOAD(X3, Y3)
	ZIP(VPUNPCKLDQ, VPUNPCKHDQ, Y0, Y2, Y4, Y5)
	ZIP(VPUNPCKLDQ, VPUNPCKHDQ, Y1, Y3, Y6, Y7)
	ZIP(VPUNPCKLDQ, VPUNPCKHDQ, Y4, Y6, Y0, Y1)
	ZIP(VPUNPCKLDQ, VPUNPCKHDQ, Y5, Y7, Y2, Y3)
	STORE(Y0); STORE(Y1); STORE(Y2); STORE(Y3)
	NEXT_BLOCK(fourBytes)

eightBytes:
	START_BLOCK
	LOAD(X0, Y0); LOAD(X1, Y1)
	ZIP(VPUNPCKLQDQ, VPUNPCKHQDQ, Y0, Y1, Y2, Y3)
	STORE(Y2); STORE(Y3)
	NEXT_BLOCK(eightBytes)

#define MERGE(y, offset) \
	VPSHUFB offset(R12), y, Y5; \
	VPOR    Y5, Y4, Y4

// func shuffleVectors(dst, src unsafe.Pointer, s *shuffle, vectors int)
TEXT ·shuffleVectors(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), BX
	MOVQ s+16(FP), R13
	MOVQ vectors+24(FP), CX
	MOVQ (shuffle_dst+side_pitch)(R13), AX
	MOVQ (shuffle_dst+side_step)(R13), R10
	MOVQ (shuffle_src+side_pitch)(R13), DX
	MOVQ (shuffle_src+side_step)(R13), R8
	MOVQ (shuffle_src+side_count)(R13), R11

twoGroups:
	START_BLOCK
	LOAD(X0, Y0)
	LOAD(X1, Y1)
	CMPQ R11, $2
	JEQ  loaded
	LOAD(X2, Y2)
	CMPQ R11, $3
	JEQ  loaded
	LOAD(X3, Y3)

loaded:
	MOVQ shuffle_masks(R13), R12
	MOVQ (shuffle_dst+side_count)(R13), SI

lane:
	VPSHUFB (R12), Y0, Y4
	MERGE(Y1, 32)
	CMPQ    R11, $2
	JEQ     merged
	MERGE(Y2, 64)
	CMPQ    R11, $3
	JEQ     merged
	MERGE(Y3, 96)

merged:
	VMOVDQU      X4, (R9)
	VEXTRACTI128 $1, Y4, (R9)(R10*1)
	ADDQ         AX, R9
	ADDQ         $128, R12
	DECQ         SI
	JNZ          lane

	LEAQ (BX)(R8*2), BX
	LEAQ (DI)(R10*2), DI
	DECQ CX
	JNZ  twoGroups
	VZEROUPPER
	RET

// func prefetch(p unsafe.Pointer, offset, bytes int)
TEXT ·prefetch(SB), NOSPLIT, $0-24
	MOVQ p+0(FP), SI
	ADDQ offset+8(FP), SI
	MOVQ bytes+16(FP), CX

line:
	PREFETCHT1 (SI)
	ADDQ       $64, SI
	SUBQ       $64, CX
	JG         line
	RET
