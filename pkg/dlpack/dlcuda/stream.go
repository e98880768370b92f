package dlcuda

// #include "driver.h"
import "C"

import (
	"cmp"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

type backend struct{}

func init() {
	dlpack.RegisterBackend(dlpack.CUDA, backend{})
	dlpack.RegisterBackend(dlpack.CUDAManaged, backend{})
}

// nativeStream returns the handle to queue work on for s.
//
// The per-thread stream that a caller means belongs to the caller's thread, and a goroutine may be on
// any other. The legacy stream stands in for it: work there waits for the per-thread streams of all
// threads, and they wait for it.
func nativeStream(s dlpack.Stream) (C.cu_ref, error) {
	if s == dlpack.NoSync || s.Object() != nil {
		return 0, failure(dlpack.ErrStream, "want the default stream or a CUDA stream handle, got %v", s)
	}
	if h := s.Handle(); h > streamPerThread {
		return C.cu_ref(h), nil
	}
	return streamLegacy, nil
}

// Order implements [dlpack.Backend]. It blocks only if from is NoSync.
func (backend) Order(dev dlpack.Device, from, to dlpack.Stream) error {
	waiter, err := nativeStream(to)
	if err != nil {
		return err
	}
	if from == dlpack.NoSync {
		return wait(dev, from)
	}
	producer, err := nativeStream(from)
	if err != nil || producer == waiter {
		return err
	}
	context, err := contextFor(dev, producer, waiter)
	if err != nil {
		return err
	}
	return inContext(context, func() error {
		event, err := recordEvent(producer)
		if err != nil {
			return err
		}
		err = check("cuStreamWaitEvent", C.dlpack_cuStreamWaitEvent(waiter, event, 0))
		// The driver keeps a destroyed event until it has completed.
		return cmp.Or(err, check("cuEventDestroy", C.dlpack_cuEventDestroy_v2(event)))
	})
}

// recordEvent returns a new event that completes with the work now on a stream.
func recordEvent(stream C.cu_ref) (event C.cu_ref, err error) {
	if err := check("cuEventCreate", C.dlpack_cuEventCreate(&event, eventDisableTiming)); err != nil {
		return 0, err
	}
	if err := check("cuEventRecord", C.dlpack_cuEventRecord(event, stream)); err != nil {
		C.dlpack_cuEventDestroy_v2(event)
		return 0, err
	}
	return event, nil
}

// isCapturing reports whether a stream is part of a graph capture. The legacy stream is if any stream
// that waits for it is, and nothing tells of a capture on other, unknown streams.
func isCapturing(stream C.cu_ref) bool {
	var status C.int
	result := C.dlpack_cuStreamIsCapturing(stream, &status)
	return result == errorCaptureImplicit || result == 0 && status != 0
}

// Synchronize blocks until the work queued on a stream of a device has finished, or for
// [dlpack.NoSync] all work on the device. It reports the faults of kernels launched earlier, and
// releases what was held for that work.
func Synchronize(device int, stream dlpack.Stream) error {
	dev, err := cudaDevice(device)
	if err != nil {
		return err
	}
	if err := wait(dev, stream); err != nil {
		return err
	}
	backlog.sweep()
	freeDropped(dev.ID)
	return nil
}

// wait blocks until a stream has finished its work, or for NoSync the device.
func wait(dev dlpack.Device, stream dlpack.Stream) error {
	native, finish := C.cu_ref(streamLegacy), synchronizeDevice
	if stream != dlpack.NoSync {
		var err error
		if native, err = nativeStream(stream); err != nil {
			return err
		}
		finish = func() error { return synchronizeStream(native) }
	}
	context, err := contextFor(dev, native)
	if err != nil {
		return err
	}
	return inContext(context, finish)
}

func synchronizeDevice() error { return check("cuCtxSynchronize", C.dlpack_cuCtxSynchronize()) }

func synchronizeStream(s C.cu_ref) error {
	return check("cuStreamSynchronize", C.dlpack_cuStreamSynchronize(s))
}
