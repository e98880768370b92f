package arrays

import (
	"bytes"
	"fmt"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// notNil is where an empty slice points, since Go code tells it from nil, which stands for None.
var notNil [2]uint64

// TakeSlice returns the memory for a slice of e, from a tensor, a list, a tuple or None. A packed tensor is lent if it
// can be, and anything else is copied.
func TakeSlice(c pycall.Conv, v *wire.Value, e strided.ElementType) (first unsafe.Pointer, n int) {
	switch {
	case v.Kind == wire.KindInts:
		return packWords(c, v, wire.KindInt, e), int(v.Count)
	case v.Kind == wire.KindFloats:
		return packWords(c, v, wire.KindFloat, e), int(v.Count)
	case v.Kind != wire.KindTensor:
		return takeNumbers(c, v, e)
	}
	a := HostArray(c, v, e)
	why := WhyCopy(c, a, e)
	switch {
	case a.Extent.Size == 0:
		return unsafe.Pointer(&notNil), 0
	case why == "" && a.Extent.Contiguous:
		return Lend(c, a), a.Extent.Size
	case why == "":
		why = "a slice has no gaps, and its order is row-major"
	}
	return Pack(c, a, why, c.Param.Written, false).First, a.Extent.Size
}

// takeNumbers is TakeSlice for anything but a tensor or a list that C has packed.
func takeNumbers(c pycall.Conv, v *wire.Value, e strided.ElementType) (first unsafe.Pointer, n int) {
	items := v.Items()
	switch {
	case v.Kind == wire.KindNone || v.Kind == wire.KindVarargs && len(items) == 0:
		return nil, 0
	case !v.IsSequence():
		CheckTensor(c, v, fmt.Sprintf("a tensor of %v, a list or None", e.DType))
	case len(items) == 0:
		return unsafe.Pointer(&notNil), 0
	}
	return OncePerList(c, v, e, func() unsafe.Pointer { return packNumbers(c, v, e) }), len(items)
}

// isAList is the reason for copying such an argument.
const isAList = "it is a list or a tuple"

// packWords is packNumbers for a list that C has packed, whose items are all of one kind. The function does not write
// it.
func packWords(c pycall.Conv, v *wire.Value, kind uint32, e strided.ElementType) unsafe.Pointer {
	words, item := unsafe.Slice(core.At[uint64](uintptr(v.Word)), v.Count), int(e.DType.Bits/8)
	var packed []uint64
	if wire.WordKinds[e.DType] == kind {
		packed = words
		if !c.Param.Transient {
			packed = slices.Clone(words)
		}
	} else {
		packed = make([]uint64, (len(words)*item+7)/8)
		number := &wire.Value{Kind: kind}
		for i, word := range words {
			number.Word = word
			TakeNumber(c, number, e.DType, unsafe.Add(unsafe.Pointer(&packed[0]), i*item))
		}
	}
	c.Copied(isAList)
	return unsafe.Pointer(&packed[0])
}

// packNumbers copies the items of a sequence to new memory. If the function writes that, the changes go back to the
// list.
func packNumbers(c pycall.Conv, v *wire.Value, e strided.ElementType) unsafe.Pointer {
	items, item := v.Items(), int(e.DType.Bits/8)
	first := unsafe.Pointer(unsafe.SliceData(make([]uint64, (len(items)*item+7)/8)))
	for i := range items {
		TakeNumber(c, &items[i], e.DType, unsafe.Add(first, i*item))
	}
	if v.Kind != wire.KindVarargs {
		c.Copied(isAList)
	}
	if c.Param.Written && v.Kind != wire.KindVarargs {
		c.DeferWriteBack(func() { storeItems(c, v, e.DType, first) })
	}
	return first
}

// storeItems replaces those of a list's numbers that differ from the packed ones at first.
func storeItems(c pycall.Conv, v *wire.Value, dt dlpack.DType, first unsafe.Pointer) {
	size := int(dt.Bits / 8)
	for i := range v.Items() {
		var before [2]uint64
		now := unsafe.Add(first, i*size)
		TakeNumber(c, &v.Items()[i], dt, unsafe.Pointer(&before))
		if !bytes.HasPrefix(reflection.BitsOf(&before), unsafe.Slice((*byte)(now), size)) {
			pycall.SetItem(c, v, i, func(out *wire.Value) { *out = wire.NumberValue(dt, now) })
		}
	}
}

// whyReorder says why an array's strides do not suit the parameter, or "" if they do.
func whyReorder(c pycall.Conv, a Array, writes bool) string {
	switch order := c.Param.Order; {
	case order == 'F' && !a.Elements().Reversed().IsPacked():
		return "the function wants column-major order"
	case a.Extent.Contiguous:
	case order == 'C':
		return "the function wants row-major order"
	case c.Param.Raw && order == 0:
		return "it has gaps or is transposed, and the function uses its raw data"
	case writes && a.Elements().OverlapsItself():
		return "its elements overlap and the function may write them"
	}
	return ""
}

// TakeElements returns an array with any strides: in place, for the length of the scope, or else a copy.
func TakeElements(
	c pycall.Conv, a Array, e strided.ElementType, writes bool,
) (_ *dlpack.Scope, first unsafe.Pointer, dims []int) {
	why := WhyCopy(c, a, e)
	if why == "" && (!a.Extent.Contiguous || c.Param.Order == 'F') {
		why = whyReorder(c, a, writes)
	}
	switch {
	case why != "":
		b := Pack(c, a, why, writes, c.Param.Order == 'F')
		return nil, b.First, b.Dims
	case a.Extent.Size == 0:
		return nil, nil, slices.Clone(a.Ref.Dims())
	}
	return c.ViewScope(), Lend(c, a), LentDims(c, a.Ref)
}

// LentDims returns the dims for a view of an argument. Those in the frame end with the call, so goroutines that may
// outlive it get a copy.
func LentDims(c pycall.Conv, r *core.TensorRef) []int {
	if c.Fn.GoroutinesUseArgs {
		return slices.Clone(r.Dims())
	}
	return r.Dims()
}

// FillBlock copies a tensor, or nested lists, into the memory of a block.
func FillBlock(c pycall.Conv, memory []byte, v *wire.Value, b strided.Block) {
	if pycall.LivePart(c, v) != nil {
		pycall.ReplaceViewWithCopy(c, v)
	}
	if shape := b.Shape; len(shape) > 1 && v.Kind == wire.KindTensor {
		if got := CheckTensor(c, v, "").Ref.Shape(); !slices.Equal(got, shape) {
			c.Fail(fmt.Errorf("%w: want shape %s, got %s", dlpack.ErrShape, message.Tuple(shape), message.Tuple(got)))
		}
	} else if len(shape) > 1 && v.IsSequence() {
		WantLength(c, shape[0], len(v.Items()))
		row := strided.Block{ElementType: b.ElementType, Shape: shape[1:]}
		for i := range v.Items() {
			FillBlock(c, memory[i*row.NBytes():][:row.NBytes()], &v.Items()[i], row)
		}
		return
	}
	first, n := TakeSlice(c, v, b.ElementType)
	WantLength(c, b.Size(), n)
	v.Flags |= wire.FlagUnchanged
	copy(memory, unsafe.Slice((*byte)(first), len(memory)))
}

// WantLength ends the call unless an argument has the length of its Go array.
func WantLength(c pycall.Conv, want, got int) {
	if got != want {
		c.Fail(fmt.Errorf("%w: want %d elements, got %d", dlpack.ErrShape, want, got))
	}
}

// StoreNumbers overwrites the tensor or the list that v came from, and reports whether it could.
func StoreNumbers(c pycall.Conv, v *wire.Value, e strided.ElementType, now []byte) bool {
	if v.Kind == wire.KindList {
		storeItems(c, v, e.DType, unsafe.Pointer(unsafe.SliceData(now)))
		return true
	}
	if v.Kind != wire.KindTensor {
		return false
	}
	a := CheckTensor(c, v, "")
	if a.ReadOnly() || a.Elements().OverlapsItself() {
		return false
	}
	before := CloneElements(c, a.Elements())
	StoreBack(c, a, a.Elements(), now, before.PackedBytes())
	return true
}
