package capsule

// #include "capsule.h"
import "C"

import (
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// An Object is one handle on a Python object. As an argument of a bound function it is valid until
// the function returns; as a result it is given away. Retain keeps the object for longer.
type Object struct {
	pointer unsafe.Pointer
	owned   bool
	closed  atomic.Bool
}

// owners is the set of handles that still hold their references.
var owners = struct {
	sync.Mutex
	all map[*Object]bool
}{all: map[*Object]bool{}}

// Steal returns a handle that takes over a reference to the PyObject at p.
func Steal(p unsafe.Pointer) *Object {
	o := &Object{pointer: p, owned: true}
	owners.Lock()
	defer owners.Unlock()
	owners.all[o] = true
	return o
}

// takeReference reports whether the handle held a reference. If so, the caller now owns that reference.
func (o *Object) takeReference() bool {
	if !o.owned {
		return false
	}
	owners.Lock()
	defer owners.Unlock()
	had := owners.all[o]
	delete(owners.all, o)
	return had
}

// Relinquish returns the references of all open handles, for an interpreter that is about to exit. The handles stay
// usable, so the caller must drop none of them until Python has stopped other threads. A generated module does this
// itself.
func Relinquish() (references []unsafe.Pointer) {
	owners.Lock()
	defer owners.Unlock()
	for o := range owners.all {
		references = append(references, o.pointer)
	}
	clear(owners.all)
	return references
}

// Borrow returns a handle on the PyObject at p, which the caller keeps alive until Close.
func Borrow(p unsafe.Pointer) *Object { return &Object{pointer: p} }

// Pointer returns the PyObject, valid until the handle is closed.
func (o *Object) Pointer() unsafe.Pointer {
	if o.closed.Load() {
		panic(fmt.Errorf("%w: a Python object was used after Close; keep it with Retain", dlpack.ErrClosed))
	}
	return o.pointer
}

func (o *Object) c() *C.PyObject { return (*C.PyObject)(o.Pointer()) }

// Retain returns a new handle on the same object.
func (o *Object) Retain() *Object {
	// This fails only once Python has shut down.
	if Run(C.dlg_job_incref, o.Pointer()) != nil {
		return Borrow(o.pointer)
	}
	return Steal(o.pointer)
}

// Detach closes the handle and returns a reference to the object, which the caller must drop.
// It returns nil if the handle was closed already, or if it has no reference and Python has shut down.
func (o *Object) Detach() unsafe.Pointer {
	if o.closed.Swap(true) {
		return nil
	}
	if !o.takeReference() && Run(C.dlg_job_incref, o.pointer) != nil {
		return nil
	}
	return o.pointer
}

// Close drops the handle's reference. Calling it again does nothing.
func (o *Object) Close() error {
	if !o.closed.Swap(true) && o.takeReference() {
		// This fails only once Python has shut down.
		_ = Run(C.dlg_job_decref, o.pointer)
	}
	return nil
}

// TypeName returns the name of the object's class, such as "numpy.ndarray" or "int".
func (o *Object) TypeName() string { return o.text(C.dlg_job_type_name, "object") }

func (o *Object) text(task unsafe.Pointer, fallback string) string {
	job := C.dlg_capsule_job{object: o.c()}
	if C.dlg_run_for_go(C.dlg_task(task), unsafe.Pointer(&job), nil) < 0 {
		return fallback
	}
	defer C.free(job.pointer)
	return C.GoString((*C.char)(job.pointer))
}
