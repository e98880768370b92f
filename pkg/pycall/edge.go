package pycall

// #include "pycall.h"
import "C"

import (
	"fmt"
	"os/signal"
	"strings"
	"syscall"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	_ "github.com/dlpackgo/dlpackgo/pkg/exchange" // its C reads the tensors
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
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
	flagUnchanged = C.DLG_UNCHANGED
	flagChanged   = C.DLG_CHANGED
	flagCopy      = C.DLG_COPY
	flagPart      = C.DLG_PART
	flagPair      = C.DLG_PAIR
	flagWatched   = C.DLG_WATCHED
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
func checkSignals() error {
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

// checkOverrides asks whether an object's Python class replaces any of the Go methods named. With none
// named, that is only a warning.
func checkOverrides(object uintptr, where string, methods []string) error {
	check := C.dlg_override_check{
		object: core.At[C.PyObject](object), where: C.CString(where), methods: C.CString(strings.Join(methods, " "))}
	defer C.free(unsafe.Pointer(check.where))
	defer C.free(unsafe.Pointer(check.methods))
	return capsule.Run(C.dlg_job_check_overrides, unsafe.Pointer(&check))
}

// A pythonCall is the frame of one callback, in C memory.
type pythonCall struct{ c *C.dlg_callback }

func newPythonCall(callable *capsule.Object, where string, modes Modes) pythonCall {
	pointer := (*C.PyObject)(callable.Pointer())
	p := pythonCall{(*C.dlg_callback)(C.malloc(C.sizeof_dlg_callback))}
	clear(unsafe.Slice((*byte)(unsafe.Pointer(p.c)), C.sizeof_dlg_callback))
	p.c.callable, p.c.where = pointer, C.CString(where)
	p.c.mode, p.c.argument_mode = C.int(modes.Results), C.int(modes.Params)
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
	C.free(unsafe.Pointer(p.c))
}

// borrow returns a handle on a Python object that the frame keeps alive.
func borrow(source uintptr) *capsule.Object {
	return capsule.Borrow(unsafe.Pointer(core.At[byte](source)))
}
