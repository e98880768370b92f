package dlpack

import "sync"

// A Backend drives one type of device. Its methods are called concurrently.
type Backend interface {
	// Order makes work queued on to from now on wait for the work already queued on from. If from
	// is NoSync, it waits for all work on the device.
	Order(dev Device, from, to Stream) error
}

// A Copier is a [Backend] that can copy to, from and between its devices.
type Copier interface {
	// Copy returns a writable row-major copy of src on a device. It honours src.Stream(), and the
	// result is ready on its own Stream(). src is closed when Copy returns.
	Copy(src *Tensor, to Device) (*Tensor, error)
}

// A Holder is a [Backend] that can tell when queued work has finished.
type Holder interface {
	// Hold retains the tensors, and closes its handles once the work now queued on s has finished.
	// It should not wait for that work.
	Hold(dev Device, s Stream, tensors ...*Tensor) error
}

var backends sync.Map // DeviceType to Backend

// RegisterBackend makes b the back end for a type of device, in place of any other. A nil b leaves
// the type without one.
func RegisterBackend(t DeviceType, b Backend) { backends.Store(t, b) }

func backendFor(t DeviceType) Backend {
	value, _ := backends.Load(t)
	b, _ := value.(Backend)
	return b
}

// Order makes data that is ready on the stream from safe to use on the stream to. There is nothing
// to do for host memory, equal streams or a to of [NoSync]. Anything else needs a [Backend], and is
// refused with [ErrStream] without one.
//
// CUDA's per-thread stream, handle 2, counts as equal to itself, although each thread has its own.
func Order(dev Device, from, to Stream) error {
	from, to = from.canonical(dev), to.canonical(dev)
	if dev.IsHost() || to == NoSync || from == to {
		return nil
	}
	if b := backendFor(dev.Type); b != nil {
		return b.Order(dev, from, to)
	}
	if from == NoSync {
		return errorf(ErrStream, "the tensor on %v was taken without synchronisation, and no back end is "+
			"registered to make it safe on stream %v; pass stream=-1 and synchronise yourself", dev, to)
	}
	return errorf(ErrStream, "the tensor on %v is ready on stream %v, and no back end is registered to "+
		"make it safe on stream %v; use the same stream, or pass stream=-1 and synchronise yourself", dev, from, to)
}

// Hold keeps the tensors' memory alive until the work now queued on the stream s has finished, so that
// they may be closed at once. Otherwise its owner could reuse it under a kernel that has yet to run.
// The arguments of a bound function are held in this way when it returns.
//
// [NoSync] stands for the default stream. Hold does nothing for host memory,
// or if the device's back end is not a [Holder].
func Hold(dev Device, s Stream, tensors ...*Tensor) error {
	holder, ok := backendFor(dev.Type).(Holder)
	if !ok || dev.IsHost() {
		return nil
	}
	for _, t := range tensors {
		if t.Closed() {
			return t.closedError()
		}
	}
	if s == NoSync {
		s = Stream{}
	}
	return holder.Hold(dev, s.canonical(dev), tensors...)
}
