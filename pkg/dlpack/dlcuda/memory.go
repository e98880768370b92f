package dlcuda

// #include "driver.h"
import "C"

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// Make returns a row-major tensor of device memory, which is zeroed on stream and ready there.
//
// The tensor must be closed. Releasing its memory first waits for all work on the device, because a
// consumer may have queued some on a stream that it never told us of. If a graph capture
// forbids that wait, the memory is freed by the next allocation, release or [Synchronize] on the device.
func Make(device int, dt dlpack.DType, stream dlpack.Stream, shape ...int) (*dlpack.Tensor, error) {
	dev, err := cudaDevice(device)
	if err != nil {
		return nil, err
	}
	native, err := nativeStream(stream)
	if err != nil {
		return nil, err
	}
	return allocate(dlpack.Layout{DType: dt, Device: dev, Shape: shape}, stream, func(to C.cu_ref, n C.size_t) error {
		return check("cuMemsetD8Async", C.dlpack_cuMemsetD8Async(to, 0, n, native))
	})
}

// allocate returns a tensor of a row-major layout, ready on stream. Unless it is empty, fill is
// called with the device's context current.
func allocate(l dlpack.Layout, stream dlpack.Stream, fill func(to C.cu_ref, n C.size_t) error) (*dlpack.Tensor, error) {
	n, err := bytesOf(l)
	if err != nil {
		return nil, err
	}
	device := l.Device.ID
	if l.Device.Type == dlpack.CUDAManaged {
		l.Device.ID = 0 // as DLPack says, whichever device allocates it
	}
	freeDropped(device)
	var address C.cu_ref
	err = onDevice(device, func() (err error) {
		switch {
		case n == 0:
			return nil
		case l.Device.Type == dlpack.CUDAManaged:
			err = check("cuMemAllocManaged", C.dlpack_cuMemAllocManaged(&address, C.size_t(n), memAttachGlobal))
		default:
			err = check("cuMemAlloc", C.dlpack_cuMemAlloc_v2(&address, C.size_t(n)))
		}
		if err != nil {
			address = 0
			return fmt.Errorf("cannot allocate %d bytes on %v: %w", n, l.Device, err)
		}
		noteAllocation(address)
		return fill(address, C.size_t(n))
	})
	if err != nil {
		free(device, address)
		return nil, err
	}
	t, err := dlpack.Wrap(uintptr(address), n, l, func() { free(device, address) })
	if err != nil {
		return nil, err
	}
	defer t.Close()
	return t.WithStream(stream), nil
}

// bytesOf validates a row-major layout and returns the memory that it needs.
func bytesOf(l dlpack.Layout) (int, error) {
	if _, err := dlpack.Zeros(l.DType, 0); err != nil {
		return 0, err
	}
	for _, n := range l.Shape {
		if n < 0 {
			return 0, failure(dlpack.ErrShape, "shape %v has a negative extent", l.Shape)
		}
	}
	if len(l.Shape) > dlpack.MaxRank {
		return 0, failure(dlpack.ErrShape, "rank %d is above the limit of %d", len(l.Shape), dlpack.MaxRank)
	}
	extent, err := extentOf(l)
	if err != nil {
		return 0, failure(dlpack.ErrNoMemory, "cannot allocate shape %v of %v: its size overflows", l.Shape, l.DType)
	}
	return extent.High, nil
}

// extentOf measures a layout, wherever it may lie.
func extentOf(l dlpack.Layout) (dlpack.Extent, error) {
	d := dlpack.Descriptor{
		Data: math.MaxInt64, Device: l.Device, NDim: int32(len(l.Shape)), DType: l.DType,
		Shape:   (*int64)(unsafe.Pointer(unsafe.SliceData(l.Shape))),
		Strides: (*int64)(unsafe.Pointer(unsafe.SliceData(l.Strides))),
	}
	return d.Check(l.Flags)
}

// DeviceOf returns the device whose memory holds the address ptr: [dlpack.CUDA],
// [dlpack.CUDAManaged] or [dlpack.CUDAHost], the last two with id 0. An address that the driver does
// not know, such as the null address of an empty array, is a [dlpack.ErrDevice].
func DeviceOf(ptr uintptr) (dlpack.Device, error) {
	if err := Available(); err != nil {
		return dlpack.Device{}, err
	}
	var memoryType, managed C.uint
	var ordinal C.int
	err := check("cuPointerGetAttributes", C.dlpack_pointer_info(C.cu_ref(ptr), &memoryType, &managed, &ordinal))
	switch {
	case err != nil:
		return dlpack.Device{}, err
	case managed != 0:
		return dlpack.Device{Type: dlpack.CUDAManaged}, nil
	case memoryType == memoryTypeDevice:
		return dlpack.Device{Type: dlpack.CUDA, ID: int32(ordinal)}, nil
	case memoryType == memoryTypeHost:
		return dlpack.Device{Type: dlpack.CUDAHost}, nil
	}
	return dlpack.Device{}, failure(dlpack.ErrDevice, "address %#x is not memory that CUDA knows", ptr)
}
