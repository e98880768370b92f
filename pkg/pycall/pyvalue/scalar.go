package pyvalue

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// Int64s and Strings serve the code that converts such values on its own account.
var (
	Int64s  = Number[int64]()
	Strings = String[string]()
)

// Number converts a number or a bool.
//
//go:noinline
func Number[T dlpack.Element]() *pycall.Codec[T] {
	dt := dlpack.DTypeOf[T]()
	asWord, isWord := wire.WordKinds[dt]
	return &pycall.Codec[T]{
		FromPython: func(c pycall.Conv, v *wire.Value) (x T) {
			if isWord && v.Kind == asWord {
				return *(*T)(unsafe.Pointer(&v.Word))
			}
			arrays.TakeNumber(c, v, dt, unsafe.Pointer(&x))
			return x
		},
		ToPython: func(_ pycall.Conv, x T, out *wire.Value) {
			if isWord {
				*out = wire.Value{Kind: asWord, Word: *(*uint64)(unsafe.Pointer(&x))}
			} else {
				*out = wire.NumberValue(dt, unsafe.Pointer(&x))
			}
		},
	}
}

// Uintptr converts an address, which to Python is only a number.
func Uintptr[T ~uintptr]() *pycall.Codec[T] {
	number := Number[uint]()
	return &pycall.Codec[T]{
		FromPython: func(c pycall.Conv, v *wire.Value) T { return T(number.FromPython(c, v)) },
		ToPython:   func(c pycall.Conv, x T, out *wire.Value) { number.ToPython(c, uint(x), out) },
	}
}

// String converts a string. Bytes that are not UTF-8 travel as lone surrogates, as in file names.
func String[T ~string]() *pycall.Codec[T] {
	return &pycall.Codec[T]{
		FromPython: func(c pycall.Conv, v *wire.Value) T { return T(c.TakeString(v)) },
		ToPython:   func(c pycall.Conv, x T, out *wire.Value) { c.Frame.SetText(out, string(x)) },
		IsString:   true,
	}
}

// PythonObject passes an object as it is.
func PythonObject() *pycall.Codec[*capsule.Object] {
	return &pycall.Codec[*capsule.Object]{
		FromPython: func(c pycall.Conv, v *wire.Value) *capsule.Object {
			object := wire.Borrow(v.Source)
			pycall.Closing(c.Call, object)
			return object
		},
		ToPython: func(c pycall.Conv, object *capsule.Object, out *wire.Value) {
			if object != nil {
				c.GiveObject(object.Retain().Detach(), out)
				if !c.GoKeepsOwnership() {
					pycall.Closing(c.Call, object)
				}
			}
		},
	}
}
