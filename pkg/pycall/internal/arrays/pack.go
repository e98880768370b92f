package arrays

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// copies has the arguments that were copied, and that the function may write. A copy hides from Go that two
// arguments are the same memory. One that is passed twice gets one copy; where two only overlap, writing an
// element through both is refused.
type copies struct {
	arrays  []snapshot
	overlap bool // some of those, or of the written loans; arrays then has the loans too
	undone  bool
}

// A CopyKey is a Python list or dict with its Go type, or the layout of an array.
type CopyKey struct {
	Source uintptr
	Form   any
}

// A snapshot is an array's elements as the call found them.
type snapshot struct {
	strided.Loan
	elements strided.Elements
	before   []byte
}

// Once returns what take gave for the same key earlier in the call.
func Once[T any](c pycall.Conv, key CopyKey, take func() T) T {
	taken := pycall.StateOf[map[CopyKey]any](c.Call)
	if earlier, ok := (*taken)[key]; ok {
		return earlier.(T)
	}
	x := take()
	if *taken == nil {
		*taken = map[CopyKey]any{}
	}
	(*taken)[key] = x
	return x
}

// OncePerList is once for a sequence or a mapping, whose Go type form stands for.
func OncePerList[T any](c pycall.Conv, v *wire.Value, form any, take func() T) T {
	if !c.Param.Written || v.Kind != wire.KindList && v.Kind != wire.KindDict {
		return take()
	}
	return Once(c, CopyKey{v.Source, form}, take)
}

// Pack returns a packed copy of an array. If the function writes, changes go back when the call ends.
func Pack(c pycall.Conv, a Array, why string, writes, columnMajor bool) strided.Elements {
	a.value.Flags |= wire.FlagUnchanged
	original := a.Elements()
	if columnMajor {
		original = original.Reversed()
	}
	var packed strided.Elements
	if writes {
		type layout struct {
			dims  string
			dtype dlpack.DType
			flags dlpack.Flags
		}
		key := CopyKey{uintptr(original.First), layout{string(reflection.BytesOf(original.Dims)), original.DType, a.Ref.Flags}}
		packed = Once(c, key, func() strided.Elements { return packWritten(c, a, original, why) })
	} else {
		packed = PackElements(c, original, why)
	}
	if columnMajor {
		return packed.Reversed()
	}
	return packed
}

func PackElements(c pycall.Conv, original strided.Elements, why string) strided.Elements {
	c.Copied(why)
	packed := CloneElements(c, original)
	if packed.DType == dlpack.DTypeOf[bool]() {
		for i, b := range packed.PackedBytes() {
			*(*bool)(unsafe.Add(packed.First, i)) = b != 0
		}
	}
	core.Dropped(len(packed.PackedBytes()))
	return packed
}

func packWritten(c pycall.Conv, a Array, original strided.Elements, why string) strided.Elements {
	packed := PackElements(c, original, why)
	before := CloneElements(c, packed)
	c.DeferWriteBack(func() {
		if reassignedValues(c, a.Ref) == nil {
			StoreBack(c, a, original, packed.PackedBytes(), before.PackedBytes())
		}
	})
	NoteCopied(c, a, original, before)
	return packed
}

// NoteCopied remembers that Go may write a copy of an array's elements, which before holds in packed form.
func NoteCopied(c pycall.Conv, a Array, elements, before strided.Elements) {
	if a.ReadOnly() {
		return
	}
	saved := pycall.StateOf[copies](c.Call)
	if saved.arrays == nil {
		c.Queue(pycall.SnapshotPhase, func() { saveOverlapping(c, saved) })
	}
	saved.arrays = append(saved.arrays, snapshot{a.loan(true), elements, before.PackedBytes()})
}

// saveOverlapping prepares to undo the call's writes, if a written copy shares memory with another
// written argument.
func saveOverlapping(c pycall.Conv, saved *copies) {
	inPlace := slices.DeleteFunc(slices.Clone(c.Loans.All), func(l strided.Loan) bool { return !l.Written })
	all := slices.Clone(inPlace)
	for _, s := range saved.arrays {
		all = append(all, s.Loan)
	}
	slices.SortFunc(all, strided.ByAddress)
	for i := 1; i < len(all) && !saved.overlap; i++ {
		saved.overlap = all[i].Low < all[i-1].High
	}
	if !saved.overlap {
		return
	}
	for _, l := range inPlace {
		elements := strided.ElementsOf(l.Ref, 1)
		before := CloneElements(c, elements)
		saved.arrays = append(saved.arrays, snapshot{l, elements, before.PackedBytes()})
	}
}

// undoWrites gives the written arrays the values that they had before the call.
func undoWrites(c pycall.Conv, saved *copies) {
	saved.undone = true
	for _, s := range saved.arrays {
		now := CloneElements(c, s.elements)
		s.elements.StoreChanges(s.before, now.PackedBytes())
	}
}

// StoreBack writes what changed between two packed copies to the array, whose elements are in to.
func StoreBack(c pycall.Conv, a Array, to strided.Elements, now, before []byte) {
	saved := pycall.StateOf[copies](c.Call)
	switch {
	case saved.undone || bytes.Equal(now, before):
	case a.ReadOnly():
		c.Fail(core.Errorf(core.ValueError, "the function wrote to it, but it is read-only; pass a writable copy"))
	case to.OverlapsItself():
		c.Fail(core.Errorf(core.ValueError,
			"the function wrote to it, but its elements overlap, as after broadcasting; pass a copy"))
	default:
		a.value.Flags &^= wire.FlagUnchanged
		if to.StoreChanges(now, before) && saved.overlap {
			undoWrites(c, saved)
			c.Fail(core.Errorf(core.ValueError, "it overlaps another argument and had to be copied, and the function "+
				"wrote an element through both; the arrays are as they were: pass ones that do not overlap"))
		}
	}
}

// A function may point a matrix or an image at other memory, or reorder the rows of a slice of slices. The
// values then go back to the caller's array. That overwrites memory which another argument, a result or Go
// itself may now refer to, so every such argument is read before any is stored.

// reassigned has the values that are about to overwrite the memory of such arguments.
type reassigned map[*core.TensorRef][]byte

// TrackReassignment notes an argument that may move. read returns its elements in row-major order, in new memory, or nil if they
// are where they were.
func TrackReassignment(c pycall.Conv, a Array, read func() []byte) {
	all := pycall.StateOf[reassigned](c.Call)
	c.Queue(pycall.ReturnedPhase, func() {
		values := read()
		if values == nil {
			return
		}
		if *all == nil {
			*all = reassigned{}
		}
		core.CountCopy()
		(*all)[a.Ref] = values
	})
	c.DeferWriteBack(func() {
		if values := (*all)[a.Ref]; values != nil {
			before := CloneElements(c, a.Elements())
			StoreBack(c, a, a.Elements(), values, before.PackedBytes())
		}
	})
}

// reassignedValues returns those for an argument, or nil if it has not moved.
func reassignedValues(c pycall.Conv, argument *core.TensorRef) []byte {
	if all := pycall.FindState[reassigned](c.Call); all != nil {
		return (*all)[argument]
	}
	return nil
}

// isAboutToBeOverwritten reports whether an address lies in an argument that has moved.
func isAboutToBeOverwritten(c pycall.Conv, p unsafe.Pointer) bool {
	all := pycall.FindState[reassigned](c.Call)
	return all != nil && *all != nil && (*all)[c.Loans.Find(uintptr(p), uintptr(p)+1)] != nil
}
