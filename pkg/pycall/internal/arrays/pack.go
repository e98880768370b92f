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

// copies has the arguments that were copied, and that the function may write. A copy hides from Go that two arguments
// are the same memory. So an array that is passed twice gets one copy. If two arrays only overlap, a call that writes
// an element through both fails, and its writes are undone.
type copies struct {
	arrays  []snapshot
	overlap bool // two of those or of the written loans overlap, and arrays has the loans too
	undone  bool // undoWrites has run, so nothing more is written back
}

// A snapshot is an array's elements as the call found them.
type snapshot struct {
	strided.Loan
	elements strided.Elements
	before   []byte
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
		dims := string(reflection.BytesOf(original.Dims))
		key := CopyKey{uintptr(original.First), layout{dims, original.DType, a.Ref.Flags}}
		packed = Once(c, key, func() strided.Elements { return packWritten(c, a, original, why) })
	} else {
		packed = PackElements(c, original, why)
	}
	if columnMajor {
		return packed.Reversed()
	}
	return packed
}

// PackElements returns a packed copy in which each bool is 0 or 1, and accounts for it. Nothing is written back.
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

// packWritten is PackElements for an array that the function may write. It queues the write-back.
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
