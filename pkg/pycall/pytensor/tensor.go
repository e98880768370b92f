package pytensor

import (
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// Tensor converts a *dlpack.Tensor.
func Tensor() *pycall.Codec[*dlpack.Tensor] {
	return &pycall.Codec[*dlpack.Tensor]{FromPython: arrays.TakeTensor, ToPython: arrays.GiveTensor}
}

// Exporter gives a value of a user's type as the tensor that it exports.
func Exporter[T dlpack.Exporter]() *pycall.Codec[T] {
	return &pycall.Codec[T]{ToPython: func(c pycall.Conv, x T, out *wire.Value) {
		if reflection.IsNil(x) {
			return
		}
		t, err := x.DLPack()
		c.Check(err)
		pycall.Closing(c.Call, t)
		arrays.GiveTensor(c, t, out)
	}}
}
