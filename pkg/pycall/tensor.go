package pycall

import (
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// Tensor converts a *dlpack.Tensor.
func Tensor() *Codec[*dlpack.Tensor] {
	return &Codec[*dlpack.Tensor]{FromPython: Conv.takeTensor, ToPython: Conv.giveTensor}
}

// Exporter gives a value of a user's type as the tensor that it exports.
func Exporter[T dlpack.Exporter]() *Codec[T] {
	return &Codec[T]{ToPython: func(c Conv, x T, out *wire.Value) {
		if reflection.IsNil(x) {
			return
		}
		t, err := x.DLPack()
		c.Check(err)
		Closing(c.Call, t)
		c.giveTensor(t, out)
	}}
}
