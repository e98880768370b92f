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
		return onDevice(dev.ID, synchronizeDevice)
	}
	producer, err := nativeStream(from)
	if err != nil || producer == waiter {
		return err
	}
	return onDevice(dev.ID, func() error {
		var event C.cu_ref
		if err := check("cuEventCreate", C.dlpack_cuEventCreate(&event, eventDisableTiming)); err != nil {
			return err
		}
		err := check("cuEventRecord", C.dlpack_cuEventRecord(event, producer))
		if err == nil {
			err = check("cuStreamWaitEvent", C.dlpack_cuStreamWaitEvent(waiter, event, 0))
		}
		// The driver keeps a destroyed event until it has completed.
		return cmp.Or(err, check("cuEventDestroy", C.dlpack_cuEventDestroy_v2(event)))
	})
}

// Synchronize blocks until the work queued on a stream of a device has finished, or for
// [dlpack.NoSync] all work on the device. It reports the faults of kernels launched earlier.
func Synchronize(device int, stream dlpack.Stream) error {
	dev, err := cudaDevice(device)
	if err != nil {
		return err
	}
	if stream == dlpack.NoSync {
		return onDevice(dev.ID, synchronizeDevice)
	}
	native, err := nativeStream(stream)
	if err != nil {
		return err
	}
	return onDevice(dev.ID, func() error { return synchronizeStream(native) })
}

func synchronizeDevice() error { return check("cuCtxSynchronize", C.dlpack_cuCtxSynchronize()) }

func synchronizeStream(s C.cu_ref) error {
	return check("cuStreamSynchronize", C.dlpack_cuStreamSynchronize(s))
}
