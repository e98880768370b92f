package pycall

// #include "pycall.h"
import "C"

import (
	"cmp"
	"fmt"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	_ "github.com/dlpackgo/dlpackgo/pkg/exchange" // its C reads the tensors
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/turns"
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
	flagFrozen     = C.DLG_FROZEN
	flagSubclass   = C.DLG_SUBCLASS
	flagCalls      = C.DLG_CALLS
	flagAsync      = C.DLG_ASYNC
	flagStandsIn   = C.DLG_STANDS_IN
	flagUnchanged  = C.DLG_UNCHANGED
	flagTakesTurns = C.DLG_TAKES_TURNS
	flagAttended   = C.DLG_ATTENDED
	flagWatched    = C.DLG_WATCHED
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

// A hook is a function of the runtime package that Go may call.
type hook = int

// The hooks that codecs call.
const (
	hookAny       = C.DLG_HOOK_as_any
	hookDetach    = C.DLG_HOOK_detach_arrays
	hookPlain     = C.DLG_HOOK_as_plain
	hookDigits    = C.DLG_HOOK_as_digits
	hookEnum      = C.DLG_HOOK_is_enum_member
	hookArrow     = C.DLG_HOOK_as_arrow
	hookError     = C.DLG_HOOK_as_error
	hookFeed      = C.DLG_HOOK_as_feed
	hookFile      = C.DLG_HOOK_as_file
	hookForm      = C.DLG_HOOK_other_form
	hookItself    = C.DLG_HOOK_itself
	hookKept      = C.DLG_HOOK_watch_kept
	hookItems     = C.DLG_HOOK_as_items
	hookMethods   = C.DLG_HOOK_methods_of
	hookOverrides = C.DLG_HOOK_check_overrides
	hookPixels    = C.DLG_HOOK_as_pixels
	hookRecords   = C.DLG_HOOK_as_records
	hookSteps     = C.DLG_HOOK_as_steps
	hookTime      = C.DLG_HOOK_as_time
)

// This compiles only while the layouts agree.
var _ = [1]struct{}{}[(unsafe.Sizeof(value{})^C.sizeof_dlg_value)|(unsafe.Sizeof(update{})^C.sizeof_dlg_update)|
	(unsafe.Sizeof(frame{})^C.sizeof_dlg_frame)|(unsafe.Sizeof(reference{})^C.sizeof_dlg_reference)|
	(unsafe.Sizeof(droppedList{})^C.sizeof_dlg_dropped)|(unsafe.Sizeof(fillable{})^C.sizeof_dlg_fillable)|
	uintptr(facts.OtherForm^C.DLG_FORM_OTHER)]

const maxRepeated, containerCost = C.DLG_MAX_REPEATED, C.DLG_CONTAINER_COST

const droppedRoom, zerosRoom = C.DLG_DROPPED_ROOM, C.DLG_ZEROS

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
	C.dlg_pycall.turns = C.uintptr_t(uintptr(unsafe.Pointer(&turns.Activity)))
	C.dlg_pycall.changes = C.uintptr_t(uintptr(unsafe.Pointer(&turns.Changes)))
}

// enterGo runs the function that a frame names. Package pycall sets it.
var enterGo func(*frame)

//export dlg_go_call
func dlg_go_call(f *C.dlg_frame) { enterGo((*frame)(unsafe.Pointer(f))) }

func (f *frame) grow(size uintptr) {
	if C.dlg_frame_grow((*C.dlg_frame)(unsafe.Pointer(f)), C.size_t(size)) < 0 {
		panic(fmt.Errorf("%w: %d bytes for results", dlpack.ErrNoMemory, size))
	}
}

// runSignalHandlers runs Python's, if this is the main thread, and returns what they raise.
func runSignalHandlers() error {
	if err := capsule.Run(C.dlg_job_check_signals, nil); err != capsule.ErrShutdown {
		return err
	}
	return nil
}

// reportUnraisable hands an exception that has no caller to go to to sys.unraisablehook.
func reportUnraisable(exception *capsule.Object) {
	if reference := exception.Detach(); reference != nil {
		_ = capsule.Run(C.dlg_job_unraisable, reference)
	}
}

// callHook calls a hook on an argument, and collects the answer into the frame in the given mode. where starts the
// hook's messages.
func (f *frame) callHook(h hook, v *value, where, detail string, mode facts.Mode) (*value, error) {
	answer := &allocate[value](f, 1)[0]
	call := C.dlg_hook_call{
		frame:  (*C.dlg_frame)(unsafe.Pointer(f)),
		hook:   C.int(h),
		mode:   C.int(mode),
		object: core.At[C.PyObject](v.source),
		where:  C.CString(where),
		detail: C.CString(detail),
		answer: (*C.dlg_value)(unsafe.Pointer(answer)),
	}
	defer C.free(unsafe.Pointer(call.where))
	defer C.free(unsafe.Pointer(call.detail))
	return answer, capsule.Run(C.dlg_job_call_hook, unsafe.Pointer(&call))
}

// noteWrite tells the producer of a tensor that it is written in place, and reports whether that counts its versions,
// as torch does.
func (f *frame) noteWrite(tensor unsafe.Pointer) (hasVersion bool, err error) {
	write := &allocate[C.dlg_write](f, 1)[0]
	write.object = (*C.PyObject)(tensor)
	err = capsule.Run(C.dlg_job_note_write, unsafe.Pointer(write))
	return write.has_version > 0, err
}

// newBytes returns a reference to a new bytes object, and its contents to be filled in.
func (f *frame) newBytes(size int) (object unsafe.Pointer, contents []byte, err error) {
	blank := &allocate[C.dlg_blank](f, 1)[0]
	blank.size = C.size_t(size)
	if err := capsule.Run(C.dlg_job_blank_bytes, unsafe.Pointer(blank)); err != nil {
		return nil, nil, err
	}
	return unsafe.Pointer(blank.object), unsafe.Slice((*byte)(unsafe.Pointer(blank.contents)), size), nil
}

// A pythonCall is the frame of one callback at a time, in C memory.
type pythonCall struct {
	c             *C.dlg_callback
	where, method string // of which it has copies
}

func newPythonCall() pythonCall {
	p := pythonCall{c: (*C.dlg_callback)(C.malloc(C.sizeof_dlg_callback))}
	clear(unsafe.Slice((*byte)(unsafe.Pointer(p.c)), C.sizeof_dlg_callback))
	return p
}

// start readies the frame for a callable.
func (p *pythonCall) start(callable *capsule.Object, where, method string, modes facts.Modes) *frame {
	if where != p.where || method != p.method {
		C.free(unsafe.Pointer(p.c.where))
		C.free(unsafe.Pointer(p.c.method))
		p.where, p.method = where, method
		p.c.where, p.c.method = C.CString(where), C.CString(method)
		p.c.renamed = 1
	}
	*(*uintptr)(unsafe.Pointer(&p.c.callable)) = uintptr(callable.Pointer())
	p.c.mode, p.c.argument_mode = C.int(modes.Results), C.int(modes.Params)
	p.c.variadic, p.c.fails = cBool(modes.Variadic), cBool(modes.Fails)
	p.c.interrupted = 0
	return p.newFrame()
}

func (p *pythonCall) newFrame() *frame {
	f, arena := (*frame)(unsafe.Pointer(&p.c.frame)), uintptr(unsafe.Pointer(&p.c.arena))
	*f = frame{free: arena, end: arena + unsafe.Sizeof(p.c.arena)}
	return f
}

// run calls the callable, in a copy of a context of variables unless that is 0.
func (p *pythonCall) run(context uintptr) error {
	*(*uintptr)(unsafe.Pointer(&p.c.context)) = context
	if C.dlg_run_callback(C.uintptr_t(uintptr(unsafe.Pointer(p.c)))) == 0 {
		return nil
	}
	return cmp.Or(capsule.Run(C.dlg_job_raise_again, unsafe.Pointer(p.c)), capsule.ErrShutdown)
}

// reportUnclaimed hands the frame's failure to Python.
func (p *pythonCall) reportUnclaimed() {
	_ = capsule.Run(C.dlg_job_unclaimed, unsafe.Pointer(&p.c.frame)) // which fails only once Python has shut down
}

// interrupted reports whether the callable raised what is no Exception, such as KeyboardInterrupt.
func (p *pythonCall) interrupted() bool { return p.c.interrupted != 0 }

// end releases what the frame owns.
func (p *pythonCall) end() {
	if capsule.Run(C.dlg_job_end_frame, unsafe.Pointer(&p.c.frame)) != nil {
		C.dlg_frame_end(&p.c.frame, 0)
	}
}

func (p *pythonCall) free() {
	_ = capsule.Run(C.dlg_job_free_callback, unsafe.Pointer(p.c)) // which fails only once Python has shut down
}

// addReferences adds 1 or -1 to the count of each of some Python objects, with one wait for the GIL.
func (f *frame) addReferences(objects []unsafe.Pointer, delta int) {
	addresses := allocate[uintptr](f, len(objects))
	for i, object := range objects {
		addresses[i] = uintptr(object)
	}
	job := &allocate[C.dlg_references](f, 1)[0]
	job.objects = (**C.PyObject)(unsafe.Pointer(unsafe.SliceData(addresses)))
	job.count = C.size_t(len(objects))
	job.delta = C.int(delta)
	_ = capsule.Run(C.dlg_job_add_references, unsafe.Pointer(job)) // which fails only once Python has shut down
}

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
