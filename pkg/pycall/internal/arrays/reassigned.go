package arrays

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
)

// A function may reassign an argument: point a matrix or an image at other memory, or reorder the rows of a slice of
// slices. The new values then go back to the caller's array. That overwrites memory which another argument, a result or
// Go itself may now refer to, so all reassigned arguments are read before any is stored.

// reassigned has the values that are about to overwrite the memory of each reassigned argument.
type reassigned map[*core.TensorRef][]byte

// TrackReassignment notes an argument that the function may reassign. read returns its elements in row-major order, in
// new memory, or nil if they are where they were.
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

// reassignedValues returns the new values of an argument, or nil if it has not been reassigned.
func reassignedValues(c pycall.Conv, argument *core.TensorRef) []byte {
	if all := pycall.FindState[reassigned](c.Call); all != nil {
		return (*all)[argument]
	}
	return nil
}

// isAboutToBeOverwritten reports whether an address lies in an argument that has been reassigned.
func isAboutToBeOverwritten(c pycall.Conv, p unsafe.Pointer) bool {
	all := pycall.FindState[reassigned](c.Call)
	return all != nil && *all != nil && (*all)[c.Loans.Find(uintptr(p), uintptr(p)+1)] != nil
}
