package wire

// #cgo linux CFLAGS: -fno-plt
// #include "wire.h"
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

// The kinds of value. value.h describes them.
const (
	KindNone     = C.DLG_NONE
	KindBool     = C.DLG_BOOL
	KindInt      = C.DLG_INT
	KindUint     = C.DLG_UINT
	KindHuge     = C.DLG_HUGE
	KindFloat    = C.DLG_FLOAT
	KindComplex  = C.DLG_COMPLEX
	KindStr      = C.DLG_STR
	KindBytes    = C.DLG_BYTES
	KindList     = C.DLG_LIST
	KindTuple    = C.DLG_TUPLE
	KindVarargs  = C.DLG_VARARGS
	KindDict     = C.DLG_DICT
	KindInts     = C.DLG_INTS
	KindFloats   = C.DLG_FLOATS
	KindStructs  = C.DLG_STRUCTS
	KindTensor   = C.DLG_TENSOR
	KindFillable = C.DLG_FILLABLE
	KindObject   = C.DLG_OBJECT
	KindCallable = C.DLG_CALLABLE
	KindColumn   = C.DLG_COLUMN
	KindPython   = C.DLG_PYTHON
)

// The flags of a value. value.h describes them.
const (
	FlagFrozen      = C.DLG_FROZEN
	FlagSubclass    = C.DLG_SUBCLASS
	FlagCalls       = C.DLG_CALLS
	FlagAsync       = C.DLG_ASYNC
	FlagStandsIn    = C.DLG_STANDS_IN
	FlagUnchanged   = C.DLG_UNCHANGED
	FlagLocksAround = C.DLG_LOCKS_AROUND
	FlagPrepared    = C.DLG_PREPARED
	FlagWatched     = C.DLG_WATCHED
)

// The functions that C calls by number. Any other has the number that its description gives.
const (
	StartFunction    = C.DLG_START_FUNCTION
	DescribeFunction = C.DLG_DESCRIBE_FUNCTION
	XLAFunction      = C.DLG_XLA_FUNCTION
	FixedFunctions   = C.DLG_FIXED_FUNCTIONS
)

// The items of a failed frame's result, unless that is an exception. frame.h describes them.
const (
	FailureDescription = C.DLG_FAILURE_DESCRIPTION
	FailureResults     = C.DLG_FAILURE_RESULTS
	FailureItems       = C.DLG_FAILURE_ITEMS
)

// What an update does, if it does not delete.
const (
	UpdateSet     = C.DLG_SET
	UpdateReplace = C.DLG_REPLACE
)

// The steppings of an iterator, other than the usual one. reference.h describes them.
const (
	MustClose = C.DLG_MUST_CLOSE
	RunsAhead = C.DLG_RUNS_AHEAD
)

// This compiles only while the layouts agree.
var _ = [1]struct{}{}[(unsafe.Sizeof(Value{})^C.sizeof_dlg_value)|(unsafe.Sizeof(Update{})^C.sizeof_dlg_update)|
	(unsafe.Sizeof(Frame{})^C.sizeof_dlg_frame)|(unsafe.Sizeof(Reference{})^C.sizeof_dlg_reference)|
	(unsafe.Sizeof(droppedList{})^C.sizeof_dlg_dropped)|(unsafe.Sizeof(Fillable{})^C.sizeof_dlg_fillable)]

// This compiles only while C has the numbers of package facts. An index that is not 0 is out of range.
func _() {
	var same [1]struct{}
	_ = same[facts.IteratorClass^C.DLG_ITERATOR_CLASS]

	_ = same[facts.NoForm^C.DLG_FORM_NONE]
	_ = same[facts.DefaultForm^C.DLG_FORM_DEFAULT]
	_ = same[facts.NumPyForm^C.DLG_FORM_NUMPY]
	_ = same[facts.TensorForm^C.DLG_FORM_TENSOR]
	_ = same[facts.TorchForm^C.DLG_FORM_TORCH]
	_ = same[facts.JAXForm^C.DLG_FORM_JAX]
	_ = same[facts.ListForm^C.DLG_FORM_LIST]
	_ = same[facts.OtherForm^C.DLG_FORM_OTHER]

	_ = same[facts.Plain^C.DLG_MODE_PLAIN]
	_ = same[facts.Lend^C.DLG_MODE_LEND]
	_ = same[facts.Vector^C.DLG_MODE_VECTOR]
	_ = same[facts.Own^C.DLG_MODE_OWN]
	_ = same[facts.Structs^C.DLG_MODE_STRUCTS]
	_ = same[facts.Python^C.DLG_MODE_PYTHON]
	_ = same[facts.Numbers^C.DLG_MODE_NUMBERS]
	_ = same[facts.Views^C.DLG_MODE_VIEWS]
	_ = same[facts.Items^C.DLG_MODE_ITEMS]
}

// The limits that the headers describe.
const (
	MaxRepeated   = C.DLG_MAX_REPEATED
	ContainerCost = C.DLG_CONTAINER_COST
	droppedRoom   = C.DLG_DROPPED_ROOM
	ZerosRoom     = C.DLG_ZEROS
)

// Dropped returns the handles that Python has dropped, and Go has yet to release.
func Dropped() *droppedList { return (*droppedList)(unsafe.Pointer(&C.dlg_pycall.dropped)) }

// KeptCallbacks counts the callables that Go keeps beyond a call.
func KeptCallbacks() *atomic.Int64 { return (*atomic.Int64)(unsafe.Pointer(&C.dlg_pycall.kept)) }

// HasLogs is 1 while Go has log records that Python has yet to handle.
func HasLogs() *atomic.Uint32 { return (*atomic.Uint32)(unsafe.Pointer(&C.dlg_pycall.has_logs)) }

// WantedThreads returns the fields of the dlg_threads.
func WantedThreads() (count int, isImplied bool) {
	return int(C.dlg_pycall.threads.count), C.dlg_pycall.threads.is_implied != 0
}

// ReferenceOf returns what a Python object has of a Go value, or nil if it is no Go object.
func ReferenceOf(source uintptr) *Reference {
	return (*Reference)(unsafe.Pointer(C.dlg_reference_of(core.At[C.PyObject](source))))
}

// Generation counts the forks that have led to this process.
func Generation() uint32 { return uint32(C.dlg_core.generation) }

// ForkNotes returns size bytes of C's memory, which are zero at first, and which a forked child's runtime gets too.
func ForkNotes(size uintptr) unsafe.Pointer {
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

// EnterGo runs the function that a frame names. Package pycall sets it.
var EnterGo func(*Frame)

//export dlg_go_call
func dlg_go_call(f *C.dlg_frame) { EnterGo((*Frame)(unsafe.Pointer(f))) }

// Borrow returns a handle on a Python object that the frame keeps alive.
func Borrow(source uintptr) *capsule.Object {
	return capsule.Borrow(unsafe.Pointer(core.At[byte](source)))
}

// WithGosFloats runs code that has entered Go by another way than ours, in the floating-point mode that Go expects.
func WithGosFloats(run func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer C.dlg_floats_restore(C.dlg_floats_for_go())
	run()
}

// Reallocate returns the same bytes with another capacity, in C's memory. They are either nil or from an earlier call.
func Reallocate(data []byte, capacity int) []byte {
	moved := C.realloc(unsafe.Pointer(unsafe.SliceData(data)), C.size_t(capacity))
	if moved == nil {
		panic(fmt.Errorf("%w: %d bytes for results", dlpack.ErrNoMemory, capacity))
	}
	return unsafe.Slice((*byte)(moved), capacity)[:len(data)]
}

// Free frees what [Reallocate] has returned.
func Free(data []byte) { C.free(unsafe.Pointer(unsafe.SliceData(data))) }

// ReleaseGIL releases the GIL that a short call has kept. It must run on the goroutine that C has called.
func (f *Frame) ReleaseGIL() { C.dlg_release_gil((*C.dlg_frame)(unsafe.Pointer(f))) }

func (f *Frame) grow(size uintptr) {
	if C.dlg_frame_grow((*C.dlg_frame)(unsafe.Pointer(f)), C.size_t(size)) < 0 {
		panic(fmt.Errorf("%w: %d bytes for results", dlpack.ErrNoMemory, size))
	}
}
