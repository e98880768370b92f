package pycall

import (
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// View converts a dlpack.View.
func View[T dlpack.Element]() *Codec[dlpack.View[T]] {
	e := elementTypeOf[T]()
	return &Codec[dlpack.View[T]]{
		take: func(c Conv, v *value) dlpack.View[T] {
			if first, _ := c.inPlace(v, e, c.param.Written); first != nil {
				return dlpack.Borrow(c.viewScope(), (*T)(first), c.lentDims(v.record())).View()
			}
			return borrowView[T](c.takeElements(c.hostArray(v, e), e, c.param.Written)).View()
		},
		give: func(c Conv, v dlpack.View[T], out *value) { c.giveElements(viewElements(c, v), dlpack.ReadOnly, out) },
	}
}

// MutView converts a dlpack.MutView.
func MutView[T dlpack.Element]() *Codec[dlpack.MutView[T]] {
	e := elementTypeOf[T]()
	return &Codec[dlpack.MutView[T]]{
		take: func(c Conv, v *value) dlpack.MutView[T] {
			if first, _ := c.inPlace(v, e, true); first != nil {
				return dlpack.Borrow(c.viewScope(), (*T)(first), c.lentDims(v.record()))
			}
			a := c.hostArray(v, e)
			if a.readOnly() && a.extent.Size > 0 {
				c.fail(core.Errorf(core.ValueError, "want a writable tensor, got a read-only %v; pass a copy", v))
			}
			return borrowView[T](c.takeElements(a, e, true))
		},
		give: func(c Conv, v dlpack.MutView[T], out *value) { c.giveElements(viewElements(c, v.View()), 0, out) },
	}
}

func borrowView[T dlpack.Element](scope *dlpack.Scope, first unsafe.Pointer, dims []int) dlpack.MutView[T] {
	return dlpack.Borrow(scope, (*T)(first), dims)
}

// whyReorder says why an array's strides do not suit the parameter, or "" if they do.
func (c Conv) whyReorder(a array, writes bool) string {
	switch order := c.param.Order; {
	case order == 'F' && !a.elements().reversed().isPacked():
		return "the function wants column-major order"
	case a.extent.Contiguous:
	case order == 'C':
		return "the function wants row-major order"
	case c.param.Raw && order == 0:
		return "it has gaps or is transposed, and the function uses its raw data"
	case writes && a.elements().overlapsItself():
		return "its elements overlap and the function may write them"
	}
	return ""
}

// takeElements returns an array with any strides: in place, for the length of the scope, or else a copy.
func (c Conv) takeElements(a array, e elementType, writes bool) (_ *dlpack.Scope, first unsafe.Pointer, dims []int) {
	why := c.whyCopy(a, e)
	if why == "" && (!a.extent.Contiguous || c.param.Order == 'F') {
		why = c.whyReorder(a, writes)
	}
	switch {
	case why != "":
		b := c.pack(a, why, writes, c.param.Order == 'F')
		return nil, b.first, b.dims
	case a.extent.Size == 0:
		return nil, nil, slices.Clone(a.record.Dims())
	}
	return c.viewScope(), c.lend(a), c.lentDims(a.record)
}

// lentDims returns the dims for a view. Those in the frame end with the call, even if it is abandoned.
func (c Conv) lentDims(r *core.Record) []int {
	if c.fn.GoroutinesUseArgs {
		return slices.Clone(r.Dims())
	}
	return r.Dims()
}

