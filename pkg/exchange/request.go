package exchange

// #include "state.h"
import "C"

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// A request is what a consumer asks of a tensor.
type request C.dlg_request

func (r *request) target() dlpack.Device {
	return dlpack.Device{Type: dlpack.DeviceType(r.device._type), ID: int32(r.device.id)}
}

// wantedStream returns the requested stream. Our own callers may pass a null CUDA handle, as frameworks
// report it, although the protocol spells that stream 1.
func (r *request) wantedStream(device dlpack.Device, ours bool) (dlpack.Stream, error) {
	switch {
	case r.stream_given == 0:
		return dlpack.Stream{}, nil
	case r.stream.object != nil:
		if _, numbered := (dlpack.Stream{}).Number(device); numbered || device.IsHost() {
			return dlpack.Stream{}, fmt.Errorf("%w: want None or an int as the stream on %v", dlpack.ErrStream, device)
		}
		return core.StreamOf(device, 0, uintptr(unsafe.Pointer(r.stream.object)))
	case ours && r.stream.number == 0 && !device.IsHost():
		return dlpack.Stream{}, nil
	}
	return dlpack.ParseStream(device, int64(r.stream.number))
}

// nameStream rewrites the request's stream as it must be sent to a producer.
func (r *request) nameStream() error {
	stream, err := r.wantedStream(r.target(), true)
	if number, ok := stream.Number(r.target()); ok && err == nil {
		r.stream.number, r.stream_given = C.int64_t(number), 1
	}
	return err
}

// apply returns a handle on the tensor ref's tensor, or on a copy, that meets the request.
func (r *request) apply(in *core.TensorRef) (*dlpack.Tensor, error) {
	if in.Tensor.Device.IsHost() && r.target() == dlpack.Host {
		in.Tensor.Device = dlpack.Host // page-locked memory is the CPU's too
	}
	t, err := in.Open()
	if err != nil {
		return nil, err
	}
	defer t.Close()
	target := t.Device()
	if r.device._type != 0 {
		target = r.target()
	}
	stream, err := r.wantedStream(target, r.keep_stream != 0)
	if err != nil {
		return nil, err
	}

	why := C.GoString(r.why_copy)
	if target != t.Device() {
		why = fmt.Sprintf("the tensor is on %v, not %v", t.Device(), target)
	}
	if why != "" || r.copy == C.DLG_COPY_ALWAYS {
		if t, err = r.copyOf(t, target, why); err != nil {
			return nil, err
		}
		defer t.Close()
		r.copied = 1
	}

	if stream == dlpack.NoSync || r.keep_stream != 0 && r.stream_given == 0 {
		return t.Retain(), nil
	}
	if err := dlpack.Order(t.Device(), t.Stream(), stream); err != nil {
		return nil, &core.Fault{Class: core.Refusal, Err: err}
	}
	return t.WithStream(stream), nil
}

func (r *request) copyOf(t *dlpack.Tensor, target dlpack.Device, why string) (clone *dlpack.Tensor, err error) {
	switch {
	case r.copy == C.DLG_COPY_NEVER:
		return nil, core.Errorf(core.Refusal, "a copy is needed because %s, and copy=False forbids it", why)
	case r.copy != C.DLG_COPY_ALWAYS && r.no_copies != 0:
		return nil, core.Errorf(core.Refusal, "a copy is needed because %s, and no_copies() forbids it", why)
	case r.device._type == 0 || target == t.Device():
		clone, err = t.Clone()
	case target.Type == dlpack.CPU && target.ID != 0:
		err = fmt.Errorf("there is no device %v", target)
	default:
		clone, err = t.To(target)
	}
	if err != nil && !errors.Is(err, dlpack.ErrNoMemory) {
		return nil, &core.Fault{Class: core.Refusal, Err: err}
	}
	if err == nil {
		core.CountCopy()
	}
	return clone, err
}
