// Package exchange takes tensors from Python objects and gives them back. It negotiates with old and
// new producers, speaks the C exchange table as consumer and producer, and defines Python's Tensor.
//
// A bound function rarely needs it: declare a tensor parameter and the call path does the same work.
// It is for code that takes a [capsule.Object], to choose the route or to answer in kind. Every
// function may be called from any goroutine, and Python's exceptions come back as [capsule.Error].
package exchange

// #include "jobs.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/python"
)

// ErrNoTable reports that an object's type has no exchange table of our major version.
var ErrNoTable = errors.New("the type has no usable C exchange table")

// Import returns an owning handle on the tensor in object, by its type's exchange table if it has
// one, and otherwise by __dlpack__, as a capsule or as a buffer. Work on the tensor's Stream.
func Import(object *capsule.Object) (*dlpack.Tensor, error) {
	return take(C.DLG_JOB_IMPORT, object, dlpack.Stream{})
}

// ImportOn is [Import] with the data made ready on a stream, which is sent to the producer.
// A back end's own stream is a [dlpack.StreamObject] of a *capsule.Object.
func ImportOn(object *capsule.Object, stream dlpack.Stream) (*dlpack.Tensor, error) {
	t, err := take(C.DLG_JOB_IMPORT, object, stream)
	if err != nil || stream == dlpack.NoSync {
		return t, err
	}
	defer t.Close()
	if sent, ok := stream.Object().(*capsule.Object); ok {
		if kept, ok := t.Stream().Object().(*capsule.Object); ok && kept.Pointer() == sent.Pointer() {
			return t.Retain(), nil
		}
	}
	if err := dlpack.Order(t.Device(), t.Stream(), stream); err != nil {
		return nil, err
	}
	return t.WithStream(stream), nil
}

// Borrow calls use with the tensor in object, which is closed when use returns. Through a table this
// allocates nothing in the producer, but carries no flags: the tensor is read-only unless it is torch's.
// To keep a tensor, [Import] it. Work that use queues on the tensor's Stream is covered by [dlpack.Hold].
func Borrow(object *capsule.Object, use func(*dlpack.Tensor) error) (err error) {
	t, err := take(C.DLG_JOB_BORROW, object, dlpack.Stream{})
	if err != nil {
		return err
	}
	defer t.Close()
	if !t.Device().IsHost() {
		kept := t.Retain()
		defer kept.Close()
		defer func() { err = cmp.Or(err, dlpack.Hold(kept.Device(), kept.Stream(), kept)) }()
	}
	return use(t)
}

func take(kind C.int, object *capsule.Object, stream dlpack.Stream) (*dlpack.Tensor, error) {
	j := newJob(object)
	defer j.free()
	j.c.stream.number = C.int64_t(stream.Handle())
	if stream == dlpack.NoSync {
		j.c.stream.number = -1
	}
	if own, ok := stream.Object().(*capsule.Object); ok {
		j.c.stream.object = (*C.PyObject)(own.Pointer())
	}
	if err := j.run(kind); err != nil {
		return nil, err
	}
	return j.rec().Open()
}

// Export returns a Python Tensor that shares t's memory. t stays the caller's.
func Export(t *dlpack.Tensor) (*capsule.Object, error) { return ExportLike(nil, t) }

// ExportLike returns an object of the framework that like belongs to, through its exchange table and
// without a capsule. It shares t's memory, unless torch needs a copy of read-only or reversed data,
// and is ready on the framework's current stream. t stays the caller's.
func ExportLike(like *capsule.Object, t *dlpack.Tensor) (*capsule.Object, error) {
	j := newJob(like)
	defer j.free()
	j.rec().Describe(t, j.room())
	j.rec().Own(t.Retain())
	if err := j.run(C.DLG_JOB_EXPORT); err != nil {
		return nil, err
	}
	return capsule.Steal(unsafe.Pointer(j.c.result)), nil
}

// AllocateLike returns an uninitialised tensor from the allocator of the framework that like belongs to.
func AllocateLike(like *capsule.Object, dt dlpack.DType, device dlpack.Device, shape ...int) (*dlpack.Tensor, error) {
	if len(shape) > dlpack.MaxRank || slices.ContainsFunc(shape, func(n int) bool { return n < 0 }) {
		return nil, fmt.Errorf("%w: cannot allocate %v", dlpack.ErrShape, shape)
	}
	j := newJob(like)
	defer j.free()
	j.rec().Tensor = dlpack.Descriptor{DType: dt, Device: device}
	j.rec().SetDims(j.room()[:2*copy(j.room(), shape)])
	j.rec().Tensor.Strides = nil
	if err := j.run(C.DLG_JOB_ALLOCATE); err != nil {
		return nil, err
	}
	t, err := j.rec().Open()
	if err != nil {
		return nil, err
	}
	defer t.Close()
	if t.DType() != dt || t.Device() != device || !slices.Equal(t.Shape(), shape) {
		return nil, fmt.Errorf("%w: asked the allocator for %v %v on %v, got %v",
			dlpack.ErrMalformed, dt, shape, device, t)
	}
	// A caching allocator hands out memory that is free only in the order of its current stream.
	var stream dlpack.Stream
	if !device.IsHost() {
		if stream, err = CurrentStream(like, device); err != nil {
			return nil, err
		}
	}
	return t.WithStream(stream), nil
}

// CurrentStream returns the stream on which the framework of like queues work for a device. Frameworks
// keep it per thread, so ask from the goroutine on which Python called.
func CurrentStream(like *capsule.Object, device dlpack.Device) (dlpack.Stream, error) {
	j := newJob(like)
	defer j.free()
	j.rec().Tensor.Device = device
	if err := j.run(C.DLG_JOB_STREAM); err != nil {
		return dlpack.Stream{}, err
	}
	return core.StreamOf(device, int64(j.c.stream.number), 0)
}

// standalone returns the program that gives a hand-written extension its part of the runtime package.
var standalone = sync.OnceValue(func() *C.char {
	// The files are embedded, so nothing here can fail.
	outside, _ := fs.Glob(python.Exchange, "dlpackgo/runtime/*.py")
	inFolders, _ := fs.Glob(python.Exchange, "dlpackgo/runtime/*/*.py")
	sources := ""
	for _, name := range append(outside, inFolders...) {
		text, _ := python.Exchange.ReadFile(name)
		sources += fmt.Sprintf("%q: %q,", strings.TrimPrefix(name, "dlpackgo/runtime/"), text)
	}
	return C.CString(python.Standalone + "runtime = load(extension, {" + sources + "})")
})

// A job is in C memory, because its tensor ref points into itself.
type job struct{ c *C.dlg_job }

func newJob(object *capsule.Object) job {
	j := job{(*C.dlg_job)(C.malloc(C.sizeof_dlg_job))}
	clear(unsafe.Slice((*byte)(unsafe.Pointer(j.c)), C.sizeof_dlg_job))
	j.c.standalone = standalone()
	if object != nil {
		j.c.object = (*C.PyObject)(object.Pointer())
	}
	return j
}

func (j job) rec() *core.TensorRef { return (*core.TensorRef)(unsafe.Pointer(&j.c.ref)) }

func (j job) room() []int { return unsafe.Slice((*int)(unsafe.Pointer(&j.c.dims)), len(j.c.dims)) }

func (j job) run(kind C.int) error {
	if j.c.object == nil && kind != C.DLG_JOB_EXPORT {
		return core.Errorf(core.TypeError, "want a Python object, got nil")
	}
	j.c.kind = kind
	if err := capsule.Run(C.dlg_job_run, unsafe.Pointer(j.c)); err != nil || j.c.no_table == 0 {
		return err
	}
	return core.Errorf(core.TypeError, "%s: %w", capsule.Borrow(unsafe.Pointer(j.c.object)).TypeName(), ErrNoTable)
}

func (j job) free() {
	j.rec().Owner.Release()
	C.free(unsafe.Pointer(j.c))
}
