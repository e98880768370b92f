package pycall

// #include "pycall.h"
import "C"

import (
	"fmt"
	"os/signal"
	"syscall"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	_ "github.com/dlpackgo/dlpackgo/pkg/exchange" // its C reads the tensors
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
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
	kindTensor   = C.DLG_TENSOR
	kindObject   = C.DLG_OBJECT
	kindCallable = C.DLG_CALLABLE
	kindPython   = C.DLG_PYTHON
)

// The flags of a value. pycall.h describes them.
const (
	flagFrozen    = C.DLG_FROZEN
	flagSubclass  = C.DLG_SUBCLASS
	flagCalls     = C.DLG_CALLS
	flagUnchanged = C.DLG_UNCHANGED
	flagChanged   = C.DLG_CHANGED
	flagCopy      = C.DLG_COPY
	flagPart      = C.DLG_PART
	flagPair      = C.DLG_PAIR
	flagWatched   = C.DLG_WATCHED
)

// What an update does, if it does not delete.
const (
	updateSet     = C.DLG_SET
	updateReplace = C.DLG_REPLACE
)

// The hooks that [Call.ask] calls.
const (
	hookArrow     = C.DLG_HOOK_as_arrow
	hookError     = C.DLG_HOOK_as_error
	hookFile      = C.DLG_HOOK_as_file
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
	(unsafe.Sizeof(frame{})^C.sizeof_dlg_frame)]

// Otherwise a write to a closed standard output ends the process, where Python would raise.
func init() { signal.Ignore(syscall.SIGPIPE) }

//export dlg_go_call
func dlg_go_call(f *C.dlg_frame) { dispatch((*frame)(unsafe.Pointer(f))) }

func (f *frame) grow(size uintptr) {
	if C.dlg_frame_grow((*C.dlg_frame)(unsafe.Pointer(f)), C.size_t(size)) < 0 {
		panic(fmt.Errorf("%w: %d bytes for results", dlpack.ErrNoMemory, size))
	}
}

// checkSignals runs Python's signal handlers, if this is the main thread, and returns what they raise.
func (c *Call) checkSignals() error {
	if c.forXLA() {
		return nil
	}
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

// ask calls a hook on an argument that C could not read, since only its Go type tells what to look for. It returns the answer
// as another argument, or ends the call with the exception.
func (c *Call) ask(hook C.int, v *value, detail string, mode facts.Mode) *value {
	answer := &allocate[value](c.frame, 1)[0]
	q := C.dlg_question{
		frame: (*C.dlg_frame)(unsafe.Pointer(c.frame)), hook: hook, mode: C.int(mode), object: core.At[C.PyObject](v.source),
		where: C.CString(c.fn.where(c.param)), detail: C.CString(detail), answer: (*C.dlg_value)(unsafe.Pointer(answer)),
	}
	defer C.free(unsafe.Pointer(q.where))
	defer C.free(unsafe.Pointer(q.detail))
	if err := capsule.Run(C.dlg_job_ask, unsafe.Pointer(&q)); err != nil {
		c.supervisor().keep(err)
		panic(&stop{err})
	}
	return answer
}

// A pythonCall is the frame of one callback, in C memory.
type pythonCall struct{ c *C.dlg_callback }

func newPythonCall(callable *capsule.Object, where, method string, modes Modes) pythonCall {
	pointer := (*C.PyObject)(callable.Pointer())
	p := pythonCall{(*C.dlg_callback)(C.malloc(C.sizeof_dlg_callback))}
	clear(unsafe.Slice((*byte)(unsafe.Pointer(p.c)), C.sizeof_dlg_callback))
	p.c.callable, p.c.where = pointer, C.CString(where)
	p.c.mode, p.c.argument_mode = C.int(modes.Results), C.int(modes.Params)
	if p.c.variadic = C.int(boolValue(modes.Variadic).word); method != "" {
		p.c.method = C.CString(method)
	}
	return p
}

func (p pythonCall) frame() *frame { return (*frame)(unsafe.Pointer(&p.c.frame)) }

func (p pythonCall) run() error { return capsule.Run(C.dlg_job_callback, unsafe.Pointer(p.c)) }

// interrupted reports whether the callable raised what is no Exception, such as KeyboardInterrupt.
func (p pythonCall) interrupted() bool { return p.c.interrupted != 0 }

func (p pythonCall) free() {
	if capsule.Run(C.dlg_job_end_frame, unsafe.Pointer(&p.c.frame)) != nil {
		C.dlg_frame_end(&p.c.frame, 0)
	}
	C.free(unsafe.Pointer(p.c.where))
	C.free(unsafe.Pointer(p.c.method))
	C.free(unsafe.Pointer(p.c))
}

// borrow returns a handle on a Python object that the frame keeps alive.
func borrow(source uintptr) *capsule.Object {
	return capsule.Borrow(unsafe.Pointer(core.At[byte](source)))
}
