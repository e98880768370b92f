package pytensor

import (
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// View converts a dlpack.View.
func View[T dlpack.Element]() *pycall.Codec[dlpack.View[T]] {
	e := strided.ElementTypeOf[T]()
	return &pycall.Codec[dlpack.View[T]]{
		FromPython: func(c pycall.Conv, v *wire.Value) dlpack.View[T] {
			if first, _ := arrays.InPlace(c, v, e, c.Param.Written); first != nil {
				return dlpack.Borrow(c.ViewScope(), (*T)(first), arrays.LentDims(c, v.TensorRef())).View()
			}
			return strided.BorrowView[T](arrays.TakeElements(c, arrays.HostArray(c, v, e), e, c.Param.Written)).View()
		},
		ToPython: func(c pycall.Conv, v dlpack.View[T], out *wire.Value) {
			arrays.GiveElements(c, arrays.ViewElements(c, v), dlpack.ReadOnly, out)
		},
	}
}

// MutView converts a dlpack.MutView.
func MutView[T dlpack.Element]() *pycall.Codec[dlpack.MutView[T]] {
	e := strided.ElementTypeOf[T]()
	return &pycall.Codec[dlpack.MutView[T]]{
		FromPython: func(c pycall.Conv, v *wire.Value) dlpack.MutView[T] {
			if first, _ := arrays.InPlace(c, v, e, true); first != nil {
				return dlpack.Borrow(c.ViewScope(), (*T)(first), arrays.LentDims(c, v.TensorRef()))
			}
			a := arrays.HostArray(c, v, e)
			if a.ReadOnly() && a.Extent.Size > 0 {
				c.Fail(core.Errorf(core.ValueError, "want a writable tensor, got a read-only %v; pass a copy", v))
			}
			return strided.BorrowView[T](arrays.TakeElements(c, a, e, true))
		},
		ToPython: func(c pycall.Conv, v dlpack.MutView[T], out *wire.Value) {
			arrays.GiveElements(c, arrays.ViewElements(c, v.View()), 0, out)
		},
	}
}
