package pycall

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

var Int64s = Number[int64]()

// Number converts a number or a bool.
func Number[T dlpack.Element]() *Codec[T] {
	dt := dlpack.DTypeOf[T]()
	asWord, isWord := wire.WordKinds[dt]
	return &Codec[T]{
		FromPython: func(c Conv, v *wire.Value) (x T) {
			if isWord && v.Kind == asWord {
				return *(*T)(unsafe.Pointer(&v.Word))
			}
			c.TakeNumber(v, dt, unsafe.Pointer(&x))
			return x
		},
		ToPython: func(_ Conv, x T, out *wire.Value) {
			if isWord {
				*out = wire.Value{Kind: asWord, Word: *(*uint64)(unsafe.Pointer(&x))}
			} else {
				*out = wire.NumberValue(dt, unsafe.Pointer(&x))
			}
		},
	}
}

// Uintptr converts an address, which to Python is only a number.
func Uintptr[T ~uintptr]() *Codec[T] {
	number := Number[uint]()
	return &Codec[T]{
		FromPython: func(c Conv, v *wire.Value) T { return T(number.FromPython(c, v)) },
		ToPython:   func(c Conv, x T, out *wire.Value) { number.ToPython(c, uint(x), out) },
	}
}

// String converts a string. Bytes that are not UTF-8 travel as lone surrogates, as in file names.
func String[T ~string]() *Codec[T] {
	return &Codec[T]{
		FromPython: func(c Conv, v *wire.Value) T { return T(c.takeString(v)) },
		ToPython:   func(c Conv, x T, out *wire.Value) { c.Frame.SetText(out, string(x)) },
	}
}

var Strings = String[string]()

// PythonObject passes an object as it is.
func PythonObject() *Codec[*capsule.Object] {
	return &Codec[*capsule.Object]{
		FromPython: func(c Conv, v *wire.Value) *capsule.Object {
			object := wire.Borrow(v.Source)
			Closing(c.Call, object)
			return object
		},
		ToPython: func(c Conv, object *capsule.Object, out *wire.Value) {
			if object != nil {
				c.GiveObject(object.Retain().Detach(), out)
				if !c.goKeepsOwnership() {
					Closing(c.Call, object)
				}
			}
		},
	}
}
