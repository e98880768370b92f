package exchange

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// A request is a dlg_request: what a consumer asks of a tensor.
type request struct {
	streamNumber int64
	streamObject uintptr
	device       dlpack.Device
	streamGiven  uint32
	keepStream   uint32 // set by from_dlpack, whose caller is on our side of the protocol
	copy         uint32
	legacy       uint32
	needsForward uint32
	noCopies     uint32
}

// stream returns the requested stream. Our own callers may pass a null CUDA handle, as frameworks
// report it, although the protocol spells that stream 1.
func (r *request) stream(device dlpack.Device, ours bool) (dlpack.Stream, error) {
	switch {
	case r.streamGiven == 0:
		return dlpack.Stream{}, nil
	case r.streamObject != 0:
		if _, numbered := (dlpack.Stream{}).Number(device); numbered || device.IsHost() {
			return dlpack.Stream{}, fmt.Errorf("%w: want None or an int as the stream on %v", dlpack.ErrStream, device)
		}
		return core.StreamOf(device, 0, r.streamObject)
	case ours && r.streamNumber == 0 && !device.IsHost():
		return dlpack.Stream{}, nil
	}
	return dlpack.ParseStream(device, r.streamNumber)
}

// nameStream rewrites the request's stream as it must be sent to a producer.
func (r *request) nameStream() error {
	stream, err := r.stream(r.device, true)
	if number, ok := stream.Number(r.device); ok && err == nil {
		r.streamNumber, r.streamGiven = number, 1
	}
	return err
}

// whyCopy says why t cannot be handed over as it is, or "" if it can.
func (r *request) whyCopy(t *dlpack.Tensor, cameAsLegacy bool, target dlpack.Device) string {
	switch {
	case target != t.Device():
		return fmt.Sprintf("the tensor is on %v, not %v", t.Device(), target)
	case r.legacy != 0 && t.ReadOnly() && !cameAsLegacy:
		return "the tensor is read-only, which a legacy capsule cannot say"
	case r.needsForward != 0 && t.ReadOnly():
		return "the tensor is read-only, which torch would ignore"
	case r.needsForward != 0 && slices.ContainsFunc(t.Strides(), func(s int) bool { return s < 0 }):
		return "the tensor has negative strides, which torch lacks"
	}
	return ""
}

// apply returns a handle on the record's tensor, or on a copy, that meets the request.
func (r *request) apply(in *core.Record) (_ *dlpack.Tensor, copied bool, _ error) {
	if in.Tensor.Device.IsHost() && r.device == dlpack.Host {
		in.Tensor.Device = dlpack.Host // page-locked memory is the CPU's too
	}
	t, err := in.Open()
	if err != nil {
		return nil, false, err
	}
	defer t.Close()
	target := t.Device()
	if r.device.Type != 0 {
		target = r.device
	}
	stream, err := r.stream(target, r.keepStream != 0)
	if err != nil {
		return nil, false, err
	}

	if why := r.whyCopy(t, in.Legacy != 0, target); why != "" || r.copy == copyAlways {
		if t, err = r.copyOf(t, target, why); err != nil {
			return nil, false, err
		}
		defer t.Close()
		copied = true
	}

	if stream == dlpack.NoSync || r.keepStream != 0 && r.streamGiven == 0 {
		return t.Retain(), copied, nil
	}
	if err := dlpack.Order(t.Device(), t.Stream(), stream); err != nil {
		return nil, false, &core.Fault{Class: core.Refusal, Err: err}
	}
	return t.WithStream(stream), copied, nil
}

func (r *request) copyOf(t *dlpack.Tensor, target dlpack.Device, why string) (clone *dlpack.Tensor, err error) {
	switch {
	case r.copy == copyNever:
		return nil, core.Errorf(core.Refusal, "a copy is needed because %s, and copy=False forbids it", why)
	case r.copy != copyAlways && r.noCopies != 0:
		return nil, core.Errorf(core.Refusal, "a copy is needed because %s, and no_copies() forbids it", why)
	case r.device.Type == 0 || target == t.Device():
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
