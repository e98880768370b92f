package dlpack

// Clone returns a writable row-major copy on the same device. Host memory is copied into Go memory,
// so the copy of a page-locked tensor is on the CPU. Other devices need a [Copier].
func (t *Tensor) Clone() (*Tensor, error) {
	if t.Closed() {
		return nil, t.closedError()
	}
	if dev := t.Device(); dev.Type == CPU || !dev.IsHost() {
		return t.To(dev)
	}
	return t.To(Host)
}

// To returns a writable row-major copy on dev, even if t is already there. Any copy but one from
// host memory to the CPU needs a [Copier].
func (t *Tensor) To(dev Device) (*Tensor, error) {
	m, err := t.acquire()
	if err != nil {
		return nil, err
	}
	defer m.release()
	if dev == (Device{}) {
		dev = Host
	}
	through := t.Device().Type
	if t.Device().IsHost() {
		if dev.Type == CPU {
			return t.geom.cloneOnHost(dev)
		}
		through = dev.Type
	}
	copier, ok := backendFor(through).(Copier)
	if !ok {
		return nil, errorf(ErrDevice, "cannot copy from %v to %v: no back end that copies is registered for %v",
			t.Device(), dev, through)
	}
	// The back end gets a handle that a concurrent Close of t cannot take from it.
	m.refs.Add(1)
	src := newHandle(t.geom, m, t.stream)
	defer src.Close()
	return copier.Copy(src, dev)
}

func (g *geometry) cloneOnHost(dev Device) (*Tensor, error) {
	flags := g.flags & SubBytePadded
	// Packed elements leave spare bits in the last byte, which the copy does not write.
	clone, err := allocateTensor(g.dtype, flags, g.shape(), g.dtype.ItemSize(flags) == 0)
	if err != nil {
		return nil, err
	}
	clone.geom.device = dev
	if g.extent.Size > 0 {
		copyElements(operand{clone.life.mem.base, clone.geom.strides()},
			operand{pointerAt(g.data + uintptr(g.offset)), g.strides()}, g.shape(), g.dtype.width(flags))
	}
	return clone, nil
}
