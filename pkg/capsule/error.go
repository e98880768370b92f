package capsule

// #include "capsule.h"
import "C"

import (
	"errors"
	"runtime"
	"unsafe"
)

// ErrShutdown reports that the interpreter has begun to exit.
var ErrShutdown = errors.New("the Python interpreter is shutting down")

// An Error is a Python exception. Returned from a bound function, wrapped or not, it is raised as itself.
type Error struct {
	exception *Object
	text      string
}

func (e *Error) Error() string { return e.text }

// Exception returns the error's own handle on the exception, which raising it closes. A traceback keeps
// its frames' arrays alive, so close an exception that is handled rather than wait for the collector.
func (e *Error) Exception() *Object { return e.exception }

// Run calls the C function task, an int (*)(void *), with the GIL held. The task returns 0, or -1
// with an exception set, which comes back as an [*Error].
func Run(task, arg unsafe.Pointer) error {
	var raised *C.PyObject
	if C.dlg_run_for_go(C.dlg_task(task), arg, &raised) >= 0 {
		return nil
	}
	if raised == nil {
		return ErrShutdown
	}
	exception := Steal(unsafe.Pointer(raised))
	err := &Error{exception, exception.text(C.dlg_job_describe, "a Python exception")}
	// Close waits for the GIL, which a cleanup must not do.
	runtime.AddCleanup(err, func(o *Object) { go o.Close() }, exception)
	return err
}
