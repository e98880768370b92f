package wire

// #include "wire.h"
import "C"

import (
	"cmp"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A PythonCall is the frame of one callback at a time, in C memory.
type PythonCall struct {
	c             *C.dlg_callback
	where, method string // of which it has copies
}

// NewPythonCall allocates one, which the caller must free.
func NewPythonCall() PythonCall {
	p := PythonCall{c: (*C.dlg_callback)(C.malloc(C.sizeof_dlg_callback))}
	clear(unsafe.Slice((*byte)(unsafe.Pointer(p.c)), C.sizeof_dlg_callback))
	return p
}

// Start readies the frame for a callable.
func (p *PythonCall) Start(callable *capsule.Object, where, method string, modes facts.Modes) *Frame {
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
	p.c.interrupted, p.c.knows_greenlet = 0, 0
	return p.NewFrame()
}

// NewFrame empties the frame and returns it.
func (p *PythonCall) NewFrame() *Frame {
	f, arena := (*Frame)(unsafe.Pointer(&p.c.frame)), uintptr(unsafe.Pointer(&p.c.arena))
	*f = Frame{Free: arena, End: arena + unsafe.Sizeof(p.c.arena)}
	return f
}

// Run calls the callable, in a copy of a context of variables unless that is 0.
func (p *PythonCall) Run(context uintptr) error {
	*(*uintptr)(unsafe.Pointer(&p.c.context)) = context
	return p.errorOf(C.dlg_run_callback(C.uintptr_t(uintptr(unsafe.Pointer(p.c)))))
}

// RunAs is Run on the thread that has made a call, given the Thread of that call's frame.
func (p *PythonCall) RunAs(thread uintptr) error {
	*(*uintptr)(unsafe.Pointer(&p.c.context)) = 0
	return p.errorOf(C.dlg_run_callback_as(C.uintptr_t(uintptr(unsafe.Pointer(p.c))), C.uintptr_t(thread)))
}

func (p *PythonCall) errorOf(status C.int) error {
	if status == 0 {
		return nil
	}
	return cmp.Or(capsule.Run(C.dlg_job_raise_again, unsafe.Pointer(p.c)), capsule.ErrShutdown)
}

// ReportUnclaimed hands the frame's failure to Python.
func (p *PythonCall) ReportUnclaimed() {
	_ = capsule.Run(C.dlg_job_unclaimed, unsafe.Pointer(&p.c.frame)) // which fails only once Python has shut down
}

// Interrupted reports whether the callable raised what is no Exception, such as KeyboardInterrupt.
func (p *PythonCall) Interrupted() bool { return p.c.interrupted != 0 }

// End releases what the frame owns.
func (p *PythonCall) End() {
	if capsule.Run(C.dlg_job_end_frame, unsafe.Pointer(&p.c.frame)) != nil {
		C.dlg_frame_end(&p.c.frame, 0)
	}
}

// Free frees C's memory, after which p is of no use.
func (p *PythonCall) Free() {
	_ = capsule.Run(C.dlg_job_free_callback, unsafe.Pointer(p.c)) // which fails only once Python has shut down
}
