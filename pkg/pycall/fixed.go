package pycall

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// FixedArray converts an array of numbers, or of such arrays, which Go passes by value.
func FixedArray[A any]() *Codec[A] {
	b := blockOf(reflect.TypeFor[A]())
	_, number := unnest(reflect.TypeFor[A]())
	refuseOtherEnums := enumCheck(number)
	elementsAt := func(c Conv, p *A) elements { return c.packed(unsafe.Pointer(p), b.dtype, b.shape...) }
	return &Codec[A]{
		contents: dynamicContents, isArray: always, isTensor: true,
		take: func(c Conv, v *value) (x A) {
			if v.kind == kindObject {
				if x, ok := liveAs[A](c, v); ok {
					return x
				}
			}
			p := c.param
			if v.kind == kindNone && p.Nilable {
				return x
			}
			refuseOtherEnums(c, v)
			c.withParam(&facts.Param{Name: p.Name, Mode: p.Mode}).fill(bitsOf(&x), v, b)
			if p.AlwaysKept && v.kind == kindTensor {
				core.CountCopy()
			}
			return x
		},
		give:  func(c Conv, x A, out *value) { c.shareCopy(elementsAt(c, &x), 0, out) },
		share: func(c Conv, p *A, out *value) { c.shareCopy(elementsAt(c, p), 0, out) },
		hold:  func(c Conv, at spot, out *value) { c.holdNumbers(at, b, out) },
		store: func(c Conv, x A, v *value) bool {
			return (len(b.shape) == 1 || v.kind == kindTensor) && c.storeNumbers(v, b.elementType, bitsOf(&x))
		},
	}
}

// fill copies a tensor, or nested lists, into the memory of a block.
func (c Conv) fill(memory []byte, v *value, b block) {
	if c.livePart(v) != nil {
		c.makePlain(v)
	}
	if shape := b.shape; len(shape) > 1 && v.kind == kindTensor {
		if got := c.tensor(v, "").record.Shape(); !slices.Equal(got, shape) {
			c.fail(fmt.Errorf("%w: want shape %s, got %s", dlpack.ErrShape, message.Tuple(shape), message.Tuple(got)))
		}
	} else if len(shape) > 1 && v.isSequence() {
		c.wantLength(shape[0], len(v.items()))
		row := block{b.elementType, shape[1:]}
		for i := range v.items() {
			c.fill(memory[i*row.bytes():][:row.bytes()], &v.items()[i], row)
		}
		return
	}
	first, n := c.takeSlice(v, b.elementType)
	c.wantLength(b.size(), n)
	v.flags |= flagUnchanged
	copy(memory, unsafe.Slice((*byte)(first), len(memory)))
}

func (c Conv) wantLength(want, got int) {
	if got != want {
		c.fail(fmt.Errorf("%w: want %d elements, got %d", dlpack.ErrShape, want, got))
	}
}

// storeNumbers overwrites the tensor or list that v came from, unless it cannot be written.
func (c Conv) storeNumbers(v *value, e elementType, now []byte) bool {
	if v.kind == kindList {
		c.storeItems(v, e.dtype, unsafe.Pointer(unsafe.SliceData(now)))
		return true
	}
	if v.kind != kindTensor {
		return false
	}
	a := c.tensor(v, "")
	if a.readOnly() || a.elements().overlapsItself() {
		return false
	}
	before := c.clone(a.elements())
	c.storeBack(a, a.elements(), now, before.packedBytes())
	return true
}

// FixedList converts an array type A of anything else.
func FixedList[A, E any](elem *Codec[E]) *Codec[A] {
	list, n := List[[]E](elem), reflect.TypeFor[A]().Len()
	return &Codec[A]{
		contents: list.contents,
		take: func(c Conv, v *value) (x A) {
			s := list.take(c, v)
			c.wantLength(n, len(s))
			copy(unsafe.Slice((*E)(unsafe.Pointer(&x)), n), s)
			return x
		},
		give: func(c Conv, x A, out *value) { list.give(c, unsafe.Slice((*E)(unsafe.Pointer(&x)), n), out) },
	}
}
