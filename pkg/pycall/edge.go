package pycall

// #include "pycall.h"
import "C"

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	_ "github.com/dlpackgo/dlpackgo/pkg/exchange" // its C reads the tensors
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// The kinds of value. pycall.h describes them.
const (
	kindNone     = C.DLG_NONE
	kindBool     = C.DLG_BOOL
	kindInt      = C.DLG_INT
	kindUint     = C.DLG_UINT
	kindHuge     = C.DLG_HUGE
	kindFloat    = C.DLG_FLOAT
	kindComplex  = C.DLG_COMPLEX
	kindStr      = C.DLG_STR
	kindBytes    = C.DLG_BYTES
	kindList     = C.DLG_LIST
	kindTuple    = C.DLG_TUPLE
	kindVarargs  = C.DLG_VARARGS
	kindDict     = C.DLG_DICT
	kindInts     = C.DLG_INTS
	kindFloats   = C.DLG_FLOATS
	kindStructs  = C.DLG_STRUCTS
	kindTensor   = C.DLG_TENSOR
	kindFillable = C.DLG_FILLABLE
	kindObject   = C.DLG_OBJECT
	kindCallable = C.DLG_CALLABLE
	kindPython   = C.DLG_PYTHON
)

// The flags of a value. pycall.h describes them.
const (
	flagFrozen      = C.DLG_FROZEN
	flagSubclass    = C.DLG_SUBCLASS
	flagCalls       = C.DLG_CALLS
	flagAsync       = C.DLG_ASYNC
	flagStandsIn    = C.DLG_STANDS_IN
	flagUnchanged   = C.DLG_UNCHANGED
	flagLocksAround = C.DLG_LOCKS_AROUND
	flagAttended    = C.DLG_ATTENDED
	flagWatched     = C.DLG_WATCHED
)

// The functions that C calls by number. Any other has the number that its description gives.
const (
	startFunction    = C.DLG_START_FUNCTION
	describeFunction = C.DLG_DESCRIBE_FUNCTION
	xlaFunction      = C.DLG_XLA_FUNCTION
	fixedFunctions   = C.DLG_FIXED_FUNCTIONS
)

// What an update does, if it does not delete.
const (
	updateSet     = C.DLG_SET
	updateReplace = C.DLG_REPLACE
)

// This compiles only while the layouts agree.
var _ = [1]struct{}{}[(unsafe.Sizeof(value{})^C.sizeof_dlg_value)|(unsafe.Sizeof(update{})^C.sizeof_dlg_update)|
	(unsafe.Sizeof(frame{})^C.sizeof_dlg_frame)|(unsafe.Sizeof(reference{})^C.sizeof_dlg_reference)|
	(unsafe.Sizeof(droppedList{})^C.sizeof_dlg_dropped)|(unsafe.Sizeof(fillable{})^C.sizeof_dlg_fillable)|
	uintptr(facts.OtherForm^C.DLG_FORM_OTHER)]

// The limits that pycall.h describes.
const (
	maxRepeated   = C.DLG_MAX_REPEATED
	containerCost = C.DLG_CONTAINER_COST
	droppedRoom   = C.DLG_DROPPED_ROOM
	zerosRoom     = C.DLG_ZEROS
)

// dropped returns the handles that Python has dropped, and Go has yet to release.
func dropped() *droppedList { return (*droppedList)(unsafe.Pointer(&C.dlg_pycall.dropped)) }

// keptCallbacks counts the callables that Go keeps beyond a call.
func keptCallbacks() *atomic.Int64 { return (*atomic.Int64)(unsafe.Pointer(&C.dlg_pycall.kept)) }

// referenceOf returns what a Python object has of a Go value, or nil if it is no Go object.
func referenceOf(source uintptr) *reference {
	return (*reference)(unsafe.Pointer(C.dlg_reference_of(core.At[C.PyObject](source))))
}

// generation counts the forks that have led to this process.
func generation() uint32 { return uint32(C.dlg_core.generation) }

// forkNotes returns size bytes of C's memory, which are zero at first, and which a forked child's runtime gets too.
func forkNotes(size uintptr) unsafe.Pointer {
	if C.dlg_pycall.settings == nil {
		C.dlg_pycall.settings = C.malloc(C.size_t(size))
		clear(unsafe.Slice((*byte)(C.dlg_pycall.settings), size))
	}
	return C.dlg_pycall.settings
}

func init() {
	C.dlg_pycall.activity = C.uintptr_t(uintptr(unsafe.Pointer(&objlock.Activity)))
	C.dlg_pycall.changes = C.uintptr_t(uintptr(unsafe.Pointer(&objlock.Changes)))
}

// enterGo runs the function that a frame names. Package pycall sets it.
var enterGo func(*frame)

//export dlg_go_call
func dlg_go_call(f *C.dlg_frame) { enterGo((*frame)(unsafe.Pointer(f))) }

// borrow returns a handle on a Python object that the frame keeps alive.
func borrow(source uintptr) *capsule.Object {
	return capsule.Borrow(unsafe.Pointer(core.At[byte](source)))
}

// withGosFloats runs code that has entered Go by another way than ours, in the floating-point mode that Go expects.
func withGosFloats(run func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer C.dlg_floats_restore(C.dlg_floats_for_go())
	run()
}

func (f *frame) grow(size uintptr) {
	if C.dlg_frame_grow((*C.dlg_frame)(unsafe.Pointer(f)), C.size_t(size)) < 0 {
		panic(fmt.Errorf("%w: %d bytes for results", dlpack.ErrNoMemory, size))
	}
}
