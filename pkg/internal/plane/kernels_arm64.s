//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Zipping the first half of n registers with the second, log2(n) times over, transposes an n x n square.

#define LOAD(v) VLD1.P (R1)(R3), [v.B16]
#define STORE(v) VST1.P [v.B16], (R6)(R2)
#define LOAD4(a, b, c, d) LOAD(a); LOAD(b); LOAD(c); LOAD(d)
#define STORE4(a, b, c, d) STORE(a); STORE(b); STORE(c); STORE(d)

#define ZIP(as, a, b, first, second) \
	VZIP1 b.as, a.as, first.as; \
	VZIP2 b.as, a.as, second.as

#define ZIP_EIGHT(a, b, c, d, e, f, g, h, s, t, u, v, w, x, y, z) \
	ZIP(H8, a, e, s, t); ZIP(H8, b, f, u, v); ZIP(H8, c, g, w, x); ZIP(H8, d, h, y, z)

#define ZIP_SIXTEEN_UP \
	ZIP(B16, V0, V8, V16, V17); ZIP(B16, V1, V9, V18, V19); ZIP(B16, V2, V10, V20, V21); ZIP(B16, V3, V11, V22, V23); \
	ZIP(B16, V4, V12, V24, V25); ZIP(B16, V5, V13, V26, V27); ZIP(B16, V6, V14, V28, V29); ZIP(B16, V7, V15, V30, V31)

#define ZIP_SIXTEEN_DOWN \
	ZIP(B16, V16, V24, V0, V1); ZIP(B16, V17, V25, V2, V3); ZIP(B16, V18, V26, V4, V5); ZIP(B16, V19, V27, V6, V7); \
	ZIP(B16, V20, V28, V8, V9); ZIP(B16, V21, V29, V10, V11); ZIP(B16, V22, V30, V12, V13); ZIP(B16, V23, V31, V14, V15)

#define NEXT_BLOCK(again) \
	ADD  $16, R0; \
	MOVD R0, R6; \
	SUB  $1, R4; \
	CBNZ R4, again; \
	RET

// func transposeStrip(dst, src unsafe.Pointer, dstPitch, srcPitch, blocks, size int)
TEXT ·transposeStrip(SB), NOSPLIT, $0-48
	MOVD dst+0(FP), R0
	MOVD src+8(FP), R1
	MOVD dstPitch+16(FP), R2
	MOVD srcPitch+24(FP), R3
	MOVD blocks+32(FP), R4
	MOVD size+40(FP), R5
	MOVD R0, R6
	TBNZ $3, R5, eightBytes
	TBNZ $2, R5, fourBytes
	TBNZ $1, R5, twoBytes

oneByte:
	LOAD4(V0, V1, V2, V3); LOAD4(V4, V5, V6, V7); LOAD4(V8, V9, V10, V11); LOAD4(V12, V13, V14, V15)
	ZIP_SIXTEEN_UP; ZIP_SIXTEEN_DOWN; ZIP_SIXTEEN_UP; ZIP_SIXTEEN_DOWN
	STORE4(V0, V1, V2, V3); STORE4(V4, V5, V6, V7); STORE4(V8, V9, V10, V11); STORE4(V12, V13, V14, V15)
	NEXT_BLOCK(oneByte)

twoBytes:
	LOAD4(V0, V1, V2, V3); LOAD4(V4, V5, V6, V7)
	ZIP_EIGHT(V0, V1, V2, V3, V4, V5, V6, V7, V8, V9, V10, V11, V12, V13, V14, V15)
	ZIP_EIGHT(V8, V9, V10, V11, V12, V13, V14, V15, V0, V1, V2, V3, V4, V5, V6, V7)
	ZIP_EIGHT(V0, V1, V2, V3, V4, V5, V6, V7, V8, V9, V10, V11, V12, V13, V14, V15)
	STORE4(V8, V9, V10, V11); STORE4(V12, V13, V14, V15)
	NEXT_BLOCK(twoBytes)

fourBytes:
	LOAD4(V0, V1, V2, V3)
	ZIP(S4, V0, V2, V4, V5); ZIP(S4, V1, V3, V6, V7)
	ZIP(S4, V4, V6, V0, V1); ZIP(S4, V5, V7, V2, V3)
	STORE4(V0, V1, V2, V3)
	NEXT_BLOCK(fourBytes)

eightBytes:
	LOAD(V0); LOAD(V1)
	ZIP(D2, V0, V1, V2, V3)
	STORE(V2); STORE(V3)
	NEXT_BLOCK(eightBytes)

#define LOOK_UP(mask, written) \
	VTBL mask.B16, [V0.B16, V1.B16, V2.B16, V3.B16], V4.B16; \
	STORE(V4); \
	CMP  $written, R7; \
	BEQ  stored

// func shuffleVectors(dst, src unsafe.Pointer, s *shuffle, vectors int)
TEXT ·shuffleVectors(SB), NOSPLIT, $0-32
	MOVD dst+0(FP), R0
	MOVD src+8(FP), R11
	MOVD s+16(FP), R5
	MOVD vectors+24(FP), R4
	MOVD (shuffle_dst+side_pitch)(R5), R2
	MOVD (shuffle_dst+side_count)(R5), R7
	MOVD (shuffle_dst+side_step)(R5), R8
	MOVD (shuffle_src+side_pitch)(R5), R3
	MOVD (shuffle_src+side_count)(R5), R9
	MOVD (shuffle_src+side_step)(R5), R10
	MOVD shuffle_masks(R5), R5
	VLD1 (R5), [V16.B16, V17.B16, V18.B16, V19.B16]

group:
	MOVD R0, R6
	MOVD R11, R1
	LOAD(V0)
	LOAD(V1)
	CMP  $3, R9
	BLT  loaded
	LOAD(V2)
	BEQ  loaded
	LOAD(V3)

loaded:
	LOOK_UP(V16, 1)
	LOOK_UP(V17, 2)
	LOOK_UP(V18, 3)
	LOOK_UP(V19, 4)

stored:
	ADD  R8, R0
	ADD  R10, R11
	SUB  $1, R4
	CBNZ R4, group
	RET

// func prefetch(p unsafe.Pointer, offset, bytes int)
TEXT ·prefetch(SB), NOSPLIT, $0-24
	MOVD p+0(FP), R0
	MOVD offset+8(FP), R1
	MOVD bytes+16(FP), R2
	ADD  R1, R0

line:
	PRFM (R0), PLDL2KEEP
	ADD  $64, R0
	SUBS $64, R2
	BGT  line
	RET
