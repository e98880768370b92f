// Package capsule makes and consumes DLPack capsules, and holds the little of CPython that this
// needs: references to objects, exceptions and the GIL.
//
// Every function may be called from any goroutine. Each takes the GIL for as long as it needs it;
// Go code never holds it. Building needs CPython's headers on the include path.
package capsule

// #include "capsule.h"
import "C"

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	_ "github.com/dlpackgo/dlpackgo/pkg/internal/process" // our C calls its C
)

// New returns a "dltensor_versioned" capsule with its own reference to t's memory.
// A capsule that nobody consumes drops that reference when it is destroyed.
func New(t *dlpack.Tensor) (*Object, error) {
	managed, err := t.Export()
	if err != nil {
		return nil, err
	}
	return wrap(t, managed, 1, dlpack.Discard)
}

// NewLegacy is [New] for a "dltensor" capsule, which cannot mark its data read-only.
func NewLegacy(t *dlpack.Tensor) (*Object, error) {
	managed, err := t.ExportLegacy()
	if err != nil {
		return nil, err
	}
	return wrap(t, managed, 0, dlpack.DiscardLegacy)
}

func wrap(t *dlpack.Tensor, managed unsafe.Pointer, versioned C.int, discard func(unsafe.Pointer)) (*Object, error) {
	// Memory that came from Python is in its stats() already.
	if _, counted := t.Owner().(interface{ CountedInStats() }); !counted {
		managed = C.dlg_counted(managed, versioned, 0)
	}
	job := C.dlg_capsule_job{pointer: managed, versioned: versioned}
	if err := Run(C.dlg_job_wrap, unsafe.Pointer(&job)); err != nil {
		if job.pointer != nil {
			discard(job.pointer)
		}
		return nil, err
	}
	return Steal(unsafe.Pointer(job.object)), nil
}

// Consume marks a capsule of either kind used and returns its tensor. A tensor that is refused has
// had its deleter run. A legacy capsule says nothing about writing, so its tensor is read-only unless
// the caller knows it to be writable.
func Consume(capsule *Object, legacyIsWritable bool) (*dlpack.Tensor, error) {
	job := C.dlg_capsule_job{object: capsule.c()}
	if err := Run(C.dlg_job_consume, unsafe.Pointer(&job)); err != nil {
		return nil, err
	}
	job.pointer = C.dlg_counted(job.pointer, job.versioned, 1)
	if job.versioned != 0 {
		return dlpack.Import(job.pointer)
	}
	return dlpack.ImportLegacy(job.pointer, legacyIsWritable)
}
