package dlpack

import (
	"fmt"
	"reflect"
)

// A Stream names a queue of work on a device. Streams are comparable. The zero value is the
// device's default stream, which is also what an omitted stream means.
type Stream struct {
	handle uintptr
	object any
}

type noSync struct{}

// NoSync asks for no ordering at all. On a [Tensor] it means that the data is not known to be ready
// on any stream.
var NoSync = Stream{object: noSync{}}

// cudaLegacy is CUDA's explicit name for the null stream.
const cudaLegacy = 1

// StreamHandle returns the stream with a native handle, such as a cudaStream_t. A null handle is
// the default stream.
//
// The handle is only borrowed, and nothing can tell that it has been destroyed. The stream must live
// as long as any tensor that is ready on it may be exported, copied or passed to a function.
func StreamHandle(h uintptr) Stream { return Stream{handle: h} }

// StreamObject returns the stream that a back end knows as v. It panics unless v is comparable.
func StreamObject(v any) Stream {
	if v != nil && !reflect.ValueOf(v).Comparable() {
		panic(errorf(ErrStream, "a stream object must be comparable, and %T is not", v))
	}
	return Stream{object: v}
}

// Handle returns the native handle, or 0 for the default stream, [NoSync] and a stream object.
func (s Stream) Handle() uintptr { return s.handle }

// Object returns what was given to [StreamObject], or nil.
func (s Stream) Object() any {
	if s == NoSync {
		return nil
	}
	return s.object
}

// String returns "default", "no-sync", a handle in hexadecimal or the type of a stream object.
func (s Stream) String() string {
	switch {
	case s == NoSync:
		return "no-sync"
	case s.object != nil:
		return fmt.Sprintf("object(%T)", s.object)
	case s.handle == 0:
		return "default"
	}
	return fmt.Sprintf("%#x", s.handle)
}

func (d Device) usesCUDAStreams() bool { return d.Type == CUDA || d.Type == CUDAManaged }

// ParseStream decodes the integer that a consumer passes to __dlpack__ as its stream.
func ParseStream(dev Device, n int64) (Stream, error) {
	switch {
	case dev.IsHost():
		return Stream{}, errorf(ErrStream, "stream must be None on %v, got %d", dev, n)
	case n == -1:
		return NoSync, nil
	case n < 0:
		return Stream{}, errorf(ErrStream, "stream %d is neither a handle nor -1", n)
	case dev.usesCUDAStreams() && n == 0:
		return Stream{}, errorf(ErrStream,
			"stream 0 is ambiguous on %v; pass 1 for the legacy default stream or 2 for the per-thread one", dev)
	case dev.Type == ROCm && (n == 1 || n == 2):
		return Stream{}, errorf(ErrStream, "stream %d has no meaning on %v; pass 0 for the default stream", n, dev)
	}
	return StreamHandle(uintptr(n)).canonical(dev), nil
}

// Number returns the integer to pass to __dlpack__ for s. If ok is false there is none: pass
// [Stream.Object] if there is one, and otherwise omit the stream.
func (s Stream) Number(dev Device) (n int64, ok bool) {
	switch {
	case dev.IsHost():
		return 0, false
	case s == NoSync:
		return -1, true
	case s.object != nil:
		return 0, false
	case s.handle == 0 && dev.usesCUDAStreams():
		return cudaLegacy, true
	}
	return int64(s.handle), s.handle != 0 || dev.Type == ROCm
}

// canonical gives the default stream one spelling.
func (s Stream) canonical(dev Device) Stream {
	if s.handle == cudaLegacy && dev.usesCUDAStreams() {
		return Stream{}
	}
	return s
}
