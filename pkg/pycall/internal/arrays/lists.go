package arrays

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// listsResults is set in a call that has queued listResults.
type listsResults bool

// listResultsAtEnd queues listResults, once. It waits until the end, since shapes are settled on tensors.
func listResultsAtEnd(c pycall.Conv) {
	if isQueued := pycall.StateOf[listsResults](c.Call); !*isQueued {
		*isQueued = true
		c.Queue(pycall.FormResultsPhase, func() { listResults(c.ForResult()) })
	}
}

// listResults applies ListArrays to all that the call gives.
func listResults(c pycall.Conv) {
	ListArrays(c, &c.Frame.Result)
	for u := core.At[wire.Update](c.Frame.Updates); u != nil; u = core.At[wire.Update](u.Next) {
		ListArrays(c, &u.Value)
	}
}

// ListArrays turns the tensors in v whose form is a list into nested lists.
func ListArrays(c pycall.Conv, v *wire.Value) {
	v.Each(wire.KindTensor, func(v *wire.Value) bool {
		if v.Form() == facts.ListForm {
			GiveList(c, CheckTensor(c, v, ""), v)
		}
		return true
	})
}

// GiveList gives the elements of an array as nested lists of numbers.
func GiveList(c pycall.Conv, a Array, out *wire.Value) {
	d := &a.Ref.Tensor
	WantHost(c, d.Device)
	if !wire.IsNumber(d.DType) {
		c.Fail(fmt.Errorf("%w: Python has no number for %v; convert it in a framework first", dlpack.ErrDType, d.DType))
	}
	// Reserving the values first turns a huge broadcast into a MemoryError.
	leaves := a.Ref.Shape()
	if empty := slices.Index(leaves, 0); empty >= 0 {
		leaves = leaves[:empty]
	}
	oneValue := dlpack.DType{Code: dlpack.Uint, Bits: 8, Lanes: uint16(unsafe.Sizeof(wire.Value{}))}
	_, err := dlpack.Zeros(oneValue, leaves...)
	c.Must(err)

	b := a.Elements()
	packed := CloneElements(c, b)
	if !a.ReadOnly() {
		OnCallableWrite(c, packed.PackedBytes(), func(now, before []byte) { storeInGo(c, b, now, before) })
	}
	FillList(c, packed, packed.Shape(), 0, !a.ReadOnly(), out)
}

// FillList gives the part of a row-major array that has the given shape and starts at an offset, in elements.
func FillList(c pycall.Conv, b strided.Elements, shape []int, offset int, writable bool, out *wire.Value) {
	at := func(i int) unsafe.Pointer { return unsafe.Add(b.First, (offset+i)*b.ItemSize()) }
	if len(shape) == 0 {
		*out = wire.NumberValue(b.DType, at(0))
		return
	}
	items := pycall.NewContainer(c, out, wire.KindList, shape[0])
	if c.Fn.IsAccessor {
		out.Kind = wire.KindTuple // since a write would be lost
	}
	if out.Flags&wire.FlagWatched != 0 {
		pycall.OnEdit(c, out, func(c pycall.Conv, given, now []wire.Value) {
			if len(now) != len(given) || len(shape) > 1 || !writable {
				c.Fail(core.Errorf(core.ValueError, "the callable changed more than the numbers of a writable array"))
			}
			for i := range now {
				TakeNumber(c, &now[i], b.DType, at(i))
			}
		})
	}
	step := b.Strides()[len(b.Shape())-len(shape)]
	for i := range items {
		FillList(c, b, shape[1:], offset+i*step, writable, &items[i])
	}
}
