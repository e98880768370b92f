package pytensor

import (
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// Bytes converts a []byte. It takes what any slice of numbers does. It gives a copy as bytes, since Go's libraries
// reuse their buffers and map files into them.
func Bytes[S ~[]byte]() *pycall.Codec[S] {
	k := Slice[S]()
	named := reflection.IsNamed[S]()
	k.IsTensor = false
	k.ToPython = func(c pycall.Conv, s S, out *wire.Value) { arrays.GiveByteSlice(c, s, named, out) }
	return k
}

// ByteArray is [Bytes] for an array.
func ByteArray[A any]() *pycall.Codec[A] {
	array := FixedArray[A]()
	named := reflection.IsNamed[A]()
	k := &pycall.Codec[A]{
		FromPython: array.FromPython,
		Store:      array.Store,
		ToPython: func(c pycall.Conv, x A, out *wire.Value) {
			if arrays.WantsBytesAsArray(c, named) {
				array.ToPython(c, x, out)
			} else {
				arrays.GiveBytes(c, reflection.BitsOf(&x), out)
			}
		},
		Contents: array.Contents,
	}
	k.Hold = func(c pycall.Conv, at handles.Location, out *wire.Value) {
		if arrays.WantsBytesAsArray(c, named) {
			array.Hold(c, at, out)
		} else {
			k.GiveFrom(c, at.Variable, out)
		}
	}
	return k
}
