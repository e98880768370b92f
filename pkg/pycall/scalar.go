package pycall

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

var int64s = Number[int64]()

// Number converts a number or a bool.
func Number[T dlpack.Element]() *Codec[T] {
	dt := dlpack.DTypeOf[T]()
	asWord, isWord := wordKinds[dt]
	return &Codec[T]{
		FromPython: func(c Conv, v *value) (x T) {
			if isWord && v.kind == asWord {
				return *(*T)(unsafe.Pointer(&v.word))
			}
			c.takeNumber(v, dt, unsafe.Pointer(&x))
			return x
		},
		ToPython: func(_ Conv, x T, out *value) {
			if isWord {
				*out = value{kind: asWord, word: *(*uint64)(unsafe.Pointer(&x))}
			} else {
				*out = numberValue(dt, unsafe.Pointer(&x))
			}
		},
	}
}

// Uintptr converts an address, which to Python is only a number.
func Uintptr[T ~uintptr]() *Codec[T] {
	number := Number[uint]()
	return &Codec[T]{
		FromPython: func(c Conv, v *value) T { return T(number.FromPython(c, v)) },
		ToPython:   func(c Conv, x T, out *value) { number.ToPython(c, uint(x), out) },
	}
}

// String converts a string. Bytes that are not UTF-8 travel as lone surrogates, as in file names.
func String[T ~string]() *Codec[T] {
	return &Codec[T]{
		FromPython: func(c Conv, v *value) T { return T(c.takeString(v)) },
		ToPython:   func(c Conv, x T, out *value) { c.frame.text(out, string(x)) },
	}
}

var text = String[string]()

// PythonObject passes an object as it is.
func PythonObject() *Codec[*capsule.Object] {
	return &Codec[*capsule.Object]{
		FromPython: func(c Conv, v *value) *capsule.Object {
			object := borrow(v.source)
			Closing(c.Call, object)
			return object
		},
		ToPython: func(c Conv, object *capsule.Object, out *value) {
			if object != nil {
				c.giveObject(object.Retain().Detach(), out)
				if !c.goKeepsOwnership() {
					Closing(c.Call, object)
				}
			}
		},
	}
}
