package pycall

import (
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// Bytes converts a []byte. It takes what any slice of numbers does, and gives a copy as bytes: Go's libraries reuse their
// buffers, and map files into them.
func Bytes[S ~[]byte]() *Codec[S] {
	k, named := Slice[S](), reflection.IsNamed[S]()
	k.IsTensor = false
	k.ToPython = func(c Conv, s S, out *wire.Value) { c.giveByteSlice(s, named, out) }
	return k
}

// ByteArray is [Bytes] for an array.
func ByteArray[A any]() *Codec[A] {
	array, named := FixedArray[A](), reflection.IsNamed[A]()
	k := &Codec[A]{
		FromPython: array.FromPython,
		store:      array.store,
		ToPython: func(c Conv, x A, out *wire.Value) {
			if c.wantsBytesAsArray(named) {
				array.ToPython(c, x, out)
			} else {
				c.giveBytes(reflection.BitsOf(&x), out)
			}
		},
		contents: array.contents,
	}
	k.hold = func(c Conv, at handles.Location, out *wire.Value) {
		if c.wantsBytesAsArray(named) {
			array.hold(c, at, out)
		} else {
			k.GiveFrom(c, at.Variable, out)
		}
	}
	return k
}
