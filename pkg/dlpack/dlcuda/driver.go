// Package dlcuda gives dlpack tensors CUDA memory, stream ordering, copies and kernel launches.
//
// Importing it registers the back end for [dlpack.CUDA] and [dlpack.CUDAManaged] and does nothing
// else. The driver, libcuda.so.1, nvcuda.dll or the file that the environment variable DLPACKGO_CUDA_DRIVER
// names, is loaded on first use, so building needs no CUDA toolkit. Without a driver every call
// returns an error that wraps [dlpack.ErrDevice].
//
// Work runs in a device's primary context, which PyTorch, CuPy and JAX share. Any goroutine may
// call, and the current context of its thread is left as it was.
package dlcuda

/*
#cgo CFLAGS: -Wall -Wextra -Werror -Wno-unused-parameter
#include "driver.h"
*/
import "C"

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
)

// Values from the driver's header.
const (
	errorOutOfMemory     = 2
	errorInvalidHandle   = 400
	errorNotReady        = 600
	errorCaptureImplicit = 906

	memoryTypeHost   = 1
	memoryTypeDevice = 2

	memAttachGlobal    = 1
	eventDisableTiming = 2
	captureModeRelaxed = 2

	streamLegacy    = 1
	streamPerThread = 2
)

var driver struct {
	sync.Mutex
	loaded, ready bool
	contexts      map[int32]C.cu_ref // retained for the life of the process
}

// Available loads the driver if need be, and says why CUDA cannot be used if it cannot.
func Available() error {
	driver.Lock()
	defer driver.Unlock()
	if driver.ready {
		return nil
	}
	if !driver.loaded {
		var why [512]C.char
		if C.dlpack_load_driver(&why[0], C.size_t(len(why))) != 0 {
			return failure(dlpack.ErrDevice, "cannot load the CUDA driver (%s); install NVIDIA's driver, "+
				"or set DLPACKGO_CUDA_DRIVER to its path", C.GoString(&why[0]))
		}
		driver.loaded, driver.contexts = true, make(map[int32]C.cu_ref)
	}
	err := check("cuInit", C.dlpack_cuInit(0))
	driver.ready = err == nil
	return err
}

func primaryContext(id int32) (C.cu_ref, error) {
	if err := Available(); err != nil {
		return 0, err
	}
	driver.Lock()
	defer driver.Unlock()
	if context, ok := driver.contexts[id]; ok {
		return context, nil
	}
	var device C.int
	if err := check("cuDeviceGet", C.dlpack_cuDeviceGet(&device, C.int(id))); err != nil {
		return 0, fmt.Errorf("no CUDA device %d: %w", id, err)
	}
	var context C.cu_ref
	if err := check("cuDevicePrimaryCtxRetain", C.dlpack_cuDevicePrimaryCtxRetain(&context, device)); err != nil {
		return 0, err
	}
	driver.contexts[id] = context
	return context, nil
}

// contextFor returns the context in which to work on some streams for memory on dev.
//
// Managed memory has id 0 on every device. So its context is that of the first stream with a handle,
// and for default streams the one that the calling thread uses.
func contextFor(dev dlpack.Device, streams ...C.cu_ref) (context C.cu_ref, err error) {
	if dev.Type != dlpack.CUDAManaged {
		return primaryContext(dev.ID)
	}
	if err := Available(); err != nil {
		return 0, err
	}
	for _, stream := range streams {
		if stream > streamPerThread {
			err := check("cuStreamGetCtx", C.dlpack_cuStreamGetCtx(stream, &context))
			return context, err
		}
	}
	if C.dlpack_cuCtxGetCurrent(&context) == 0 && context != 0 {
		return context, nil
	}
	return primaryContext(dev.ID)
}

// onDevice runs f with a device's primary context current.
func onDevice(id int32, f func() error) error {
	context, err := primaryContext(id)
	if err != nil {
		return err
	}
	return inContext(context, f)
}

// inContext runs f with a context current. That is a property of the thread, so the goroutine must
// not move meanwhile.
func inContext(context C.cu_ref, f func() error) (err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := check("cuCtxPushCurrent", C.dlpack_cuCtxPushCurrent_v2(context)); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, check("cuCtxPopCurrent", C.dlpack_cuCtxPopCurrent_v2(&context))) }()
	return f()
}

func cudaDevice(id int) (dlpack.Device, error) {
	if id < 0 || id != int(int32(id)) {
		return dlpack.Device{}, failure(dlpack.ErrDevice, "no CUDA device %d", id)
	}
	return dlpack.Device{Type: dlpack.CUDA, ID: int32(id)}, nil
}

func isCUDA(dev dlpack.Device) bool { return dev.Type == dlpack.CUDA || dev.Type == dlpack.CUDAManaged }

// check turns the result of a driver call into an error.
func check(call string, result C.int) error {
	if result == 0 {
		return nil
	}
	name := "an unknown error"
	if text := (*C.char)(nil); C.dlpack_cuGetErrorName(result, &text) == 0 {
		name = C.GoString(text)
	}
	kind := dlpack.ErrDevice
	switch result {
	case errorOutOfMemory:
		kind = dlpack.ErrNoMemory
	case errorInvalidHandle:
		kind = dlpack.ErrStream // the only handles that come from the caller
	}
	return failure(kind, "%s failed with %s (%d)", call, name, int(result))
}

func failure(kind error, format string, args ...any) error {
	return message.Errorf(kind, format, args...)
}
