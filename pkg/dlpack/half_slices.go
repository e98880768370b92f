package dlpack

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/half"
)

// Half is the set of 16-bit floats.
type Half interface{ Float16 | BFloat16 }

// ToFloat32 sets each element of dst to the value of that of src. It gives the same bits as
// [Float16.Float32] or [BFloat16.Float32], but uses the processor's vector instructions.
//
// The slices must not overlap. If their lengths differ, it writes nothing and panics with [ErrShape].
func ToFloat32[H Half](dst []float32, src []H) {
	checkLengths(len(dst), len(src))
	formatOf[H]().Widen(dst, halfBits(src))
}

// FromFloat32 sets each element of dst to the rounded value of that of src. It gives the same bits
// as [NewFloat16] or [NewBFloat16], but uses the processor's vector instructions.
//
// The slices must not overlap. If their lengths differ, it writes nothing and panics with [ErrShape].
func FromFloat32[H Half](dst []H, src []float32) {
	checkLengths(len(dst), len(src))
	formatOf[H]().Narrow(halfBits(dst), src)
}

func checkLengths(dst, src int) {
	if dst != src {
		panic(errorf(ErrShape, "cannot convert %d elements into %d", src, dst))
	}
}

func formatOf[H Half]() half.Format {
	if _, is := any(H(0)).(BFloat16); is {
		return half.BFloat16
	}
	return half.Float16
}

func halfBits[H Half](s []H) []uint16 {
	return unsafe.Slice((*uint16)(unsafe.Pointer(unsafe.SliceData(s))), len(s))
}
