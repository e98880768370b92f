package pycall

import (
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// View converts a dlpack.View.
func View[T dlpack.Element]() *Codec[dlpack.View[T]] {
	e := strided.ElementTypeOf[T]()
	return &Codec[dlpack.View[T]]{
		FromPython: func(c Conv, v *wire.Value) dlpack.View[T] {
			if first, _ := c.inPlace(v, e, c.Param.Written); first != nil {
				return dlpack.Borrow(c.viewScope(), (*T)(first), c.lentDims(v.Record())).View()
			}
			return strided.BorrowView[T](c.takeElements(c.HostArray(v, e), e, c.Param.Written)).View()
		},
		ToPython: func(c Conv, v dlpack.View[T], out *wire.Value) {
			c.GiveElements(viewElements(c, v), dlpack.ReadOnly, out)
		},
	}
}

// MutView converts a dlpack.MutView.
func MutView[T dlpack.Element]() *Codec[dlpack.MutView[T]] {
	e := strided.ElementTypeOf[T]()
	return &Codec[dlpack.MutView[T]]{
		FromPython: func(c Conv, v *wire.Value) dlpack.MutView[T] {
			if first, _ := c.inPlace(v, e, true); first != nil {
				return dlpack.Borrow(c.viewScope(), (*T)(first), c.lentDims(v.Record()))
			}
			a := c.HostArray(v, e)
			if a.ReadOnly() && a.Extent.Size > 0 {
				c.Fail(core.Errorf(core.ValueError, "want a writable tensor, got a read-only %v; pass a copy", v))
			}
			return strided.BorrowView[T](c.takeElements(a, e, true))
		},
		ToPython: func(c Conv, v dlpack.MutView[T], out *wire.Value) {
			c.GiveElements(viewElements(c, v.View()), 0, out)
		},
	}
}
