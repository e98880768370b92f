//go:build !purego

#include "textflag.h"

// func features() (hasAVX2, hasF16C bool)
TEXT ·features(SB), NOSPLIT, $0-2
	MOVB  $0, hasAVX2+0(FP)
	MOVB  $0, hasF16C+1(FP)
	MOVL  $1, AX
	CPUID
	MOVL  CX, SI
	BTL   $27, SI // XGETBV may be used
	JCC   done
	XORL  CX, CX
	XGETBV
	ANDL  $6, AX  // both halves of the registers are saved
	CMPL  AX, $6
	JNE   done
	BTL   $29, SI
	SETCS hasF16C+1(FP)
	XORL  AX, AX
	CPUID
	CMPL  AX, $7
	JB    done
	MOVL  $7, AX
	XORL  CX, CX
	CPUID
	BTL   $5, BX
	SETCS hasAVX2+0(FP)

done:
	RET
