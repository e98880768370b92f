package arrays

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// maxParts bounds a list that is made from one tensor, which may be empty or broadcast however long it is.
const maxParts = 1 << 24

// SplitTensor returns a tensor as a tuple of the parts along its first axis.
func SplitTensor(c pycall.Conv, v *wire.Value, rank int) *wire.Value {
	a := CheckTensor(c, v, "")
	b := a.Elements()
	if len(b.Shape()) != rank || b.Dims[0] > maxParts {
		c.Fail(fmt.Errorf("%w: want %d dimensions, the first at most %d, got shape %s",
			dlpack.ErrShape, rank, maxParts, message.Tuple(b.Shape())))
	}
	dims := wire.Allocate[int](c.Frame, 2*rank-2)
	copy(dims, slices.Concat(b.Shape()[1:], b.Strides()[1:]))
	refs := wire.Allocate[core.TensorRef](c.Frame, b.Dims[0])
	overlaps := c.Param.Written && b.OverlapsItself()
	parts := new(wire.Value)
	for i := range c.Frame.SetSequence(parts, wire.KindTuple, len(refs)) {
		r := &refs[i]
		r.Tensor = a.Ref.Tensor
		r.Flags = a.Ref.Flags
		r.Legacy = a.Ref.Legacy
		r.Owner.Kind, r.Owner.Ref = core.OwnerAlias, uintptr(unsafe.Pointer(strided.WholeOf(a.Ref)))
		r.SetDims(dims)
		if b.First != nil {
			r.Tensor.Data, r.Tensor.ByteOffset = uintptr(unsafe.Add(b.First, i*b.Strides()[0]*b.ItemSize())), 0
		}
		if overlaps {
			r.Flags |= dlpack.ReadOnly
		}
		parts.Items()[i] = wire.Value{Kind: wire.KindTensor, Word: uint64(uintptr(unsafe.Pointer(r))), Source: v.Source}
	}
	parts.Source = v.Source
	return parts
}
