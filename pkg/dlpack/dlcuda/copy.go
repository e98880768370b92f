package dlcuda

// #include "driver.h"
import "C"

import (
	"runtime"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// Copy implements [dlpack.Copier]. It returns only when the copy is complete, because the owner of
// src may reuse the memory at once. A strided tensor is rearranged on the host, and a copy between
// two devices goes through the host too.
func (backend) Copy(src *dlpack.Tensor, to dlpack.Device) (*dlpack.Tensor, error) {
	from := src.Device()
	switch {
	case from.IsHost() && isCUDA(to):
		return upload(src, to, dlpack.Stream{})
	case !isCUDA(from) || !isCUDA(to) && to.Type != dlpack.CPU:
		return nil, failure(dlpack.ErrDevice, "the CUDA back end cannot copy from %v to %v", from, to)
	}
	stream := src.Stream()
	// The stream of managed memory may be any device's.
	if stream == dlpack.NoSync || from.Type == dlpack.CUDAManaged {
		if err := wait(from, stream); err != nil {
			return nil, err
		}
		stream = dlpack.Stream{}
	}
	if isCUDA(to) && to.ID == from.ID && src.IsContiguous() {
		return duplicate(src, to, stream)
	}
	host, err := download(src, stream)
	if err != nil || to.Type == dlpack.CPU {
		return host, err
	}
	if to.ID != from.ID {
		stream = dlpack.Stream{} // a stream belongs to one device
	}
	return upload(host, to, stream)
}

func firstElement(t *dlpack.Tensor) C.cu_ref { return C.cu_ref(t.Data()) + C.cu_ref(t.ByteOffset()) }

// rowMajor returns the layout of a copy of t on a device.
func rowMajor(t *dlpack.Tensor, dev dlpack.Device) dlpack.Layout {
	return dlpack.Layout{DType: t.DType(), Device: dev, Shape: t.Shape(), Flags: t.Flags() & dlpack.SubBytePadded}
}

// finish waits for a copy that has just been queued.
func finish(call string, result C.int, stream C.cu_ref) error {
	if err := check(call, result); err != nil {
		return err
	}
	return synchronizeStream(stream)
}

func upload(src *dlpack.Tensor, dev dlpack.Device, stream dlpack.Stream) (*dlpack.Tensor, error) {
	native, err := nativeStream(stream)
	if err != nil {
		return nil, err
	}
	if !src.IsContiguous() {
		if src, err = src.Clone(); err != nil {
			return nil, err
		}
	}
	defer runtime.KeepAlive(src) // the driver has only its address
	return allocate(rowMajor(src, dev), stream, func(to C.cu_ref, n C.size_t) error {
		return finish("cuMemcpyHtoDAsync", C.dlpack_cuMemcpyHtoDAsync_v2(to, firstElement(src), n, native), native)
	})
}

func duplicate(src *dlpack.Tensor, dev dlpack.Device, stream dlpack.Stream) (*dlpack.Tensor, error) {
	native, err := nativeStream(stream)
	if err != nil {
		return nil, err
	}
	return allocate(rowMajor(src, dev), stream, func(to C.cu_ref, n C.size_t) error {
		return finish("cuMemcpyDtoDAsync", C.dlpack_cuMemcpyDtoDAsync_v2(to, firstElement(src), n, native), native)
	})
}

// download fetches the whole span of src, gaps included, in one transfer.
func download(src *dlpack.Tensor, stream dlpack.Stream) (*dlpack.Tensor, error) {
	native, err := nativeStream(stream)
	if err != nil {
		return nil, err
	}
	extent, err := extentOf(src.Layout())
	if err != nil {
		return nil, err
	}
	buffer, err := dlpack.Zeros(dlpack.DTypeOf[byte](), extent.High-extent.Low)
	if err != nil {
		return nil, err
	}
	if extent.Size > 0 {
		err := onDevice(src.Device().ID, func() error {
			lowest, n := firstElement(src)+C.cu_ref(extent.Low), C.size_t(buffer.Size())
			status := C.dlpack_cuMemcpyDtoHAsync_v2(firstElement(buffer), lowest, n, native)
			return finish("cuMemcpyDtoHAsync", status, native)
		})
		if err != nil {
			return nil, err
		}
	}
	span, err := dlpack.MutViewOf[byte](buffer)
	if err != nil {
		return nil, err
	}
	l := rowMajor(src, dlpack.Host)
	if extent.Contiguous {
		return dlpack.WrapBytes(span.Data(), l)
	}
	l.Strides, l.ByteOffset = src.Strides(), uint64(-extent.Low)
	strided, err := dlpack.WrapBytes(span.Data(), l)
	if err != nil {
		return nil, err
	}
	return strided.Clone()
}
