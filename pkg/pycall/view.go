package pycall

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// View converts a dlpack.View.
func View[T dlpack.Element]() *Codec[dlpack.View[T]] {
	e := elementOf[T]()
	return &Codec[dlpack.View[T]]{
		take: func(c *Call, v *value) dlpack.View[T] {
			if first, _ := c.inPlace(v, e, c.param.Written); first != nil {
				return dlpack.Borrow(c.viewScope(), (*T)(first), v.record().Dims()).View()
			}
			return borrowView[T](c.takeBlock(c.hostArray(v, e), e, c.param.Written)).View()
		},
		give: func(c *Call, v dlpack.View[T], out *value) { giveView(c, v, e, dlpack.ReadOnly, out) },
	}
}

// MutView converts a dlpack.MutView.
func MutView[T dlpack.Element]() *Codec[dlpack.MutView[T]] {
	e := elementOf[T]()
	return &Codec[dlpack.MutView[T]]{
		take: func(c *Call, v *value) dlpack.MutView[T] {
			if first, _ := c.inPlace(v, e, true); first != nil {
				return dlpack.Borrow(c.viewScope(), (*T)(first), v.record().Dims())
			}
			a := c.hostArray(v, e)
			if a.readOnly() && a.extent.Size > 0 {
				c.fail(core.Errorf(core.ValueError, "want a writable tensor, got a read-only %v; pass a copy", v))
			}
			return borrowView[T](c.takeBlock(a, e, true))
		},
		give: func(c *Call, v dlpack.MutView[T], out *value) { giveView(c, v.View(), e, 0, out) },
	}
}

func borrowView[T dlpack.Element](scope *dlpack.Scope, first unsafe.Pointer, dims []int) dlpack.MutView[T] {
	return dlpack.Borrow(scope, (*T)(first), dims)
}

func giveView[T dlpack.Element](c *Call, v dlpack.View[T], e element, flags dlpack.Flags, out *value) {
	c.giveBlock(viewBlock(v, e.dtype, allocate[int](c.frame, 2*v.Rank())), flags, out)
}

// whyReorder says why an array's strides do not suit the parameter, or "" if they do.
func (c *Call) whyReorder(a array, writes bool) string {
	switch order := c.param.Order; {
	case order == 'F' && !a.block().reversed().isPacked():
		return "the function wants column-major order"
	case a.extent.Contiguous:
	case order == 'C':
		return "the function wants row-major order"
	case writes && a.block().overlapsItself():
		return "its elements overlap and the function may write them"
	}
	return ""
}

// takeBlock returns an array with any strides: in place, for the length of the scope, or else a copy.
func (c *Call) takeBlock(a array, e element, writes bool) (_ *dlpack.Scope, first unsafe.Pointer, dims []int) {
	why := c.whyCopy(a, e)
	if why == "" && (!a.extent.Contiguous || c.param.Order == 'F') {
		why = c.whyReorder(a, writes)
	}
	switch {
	case why != "":
		b := c.pack(a, why, writes, c.param.Order == 'F')
		return nil, b.first, b.dims
	case a.extent.Size == 0:
		return nil, nil, slices.Clone(a.record.Dims())
	}
	return c.viewScope(), c.lend(a), a.record.Dims()
}

// viewScope returns the scope that ends with the call.
func (c *Call) viewScope() *dlpack.Scope {
	c.viewed = true
	return &c.scope
}

// An Adapter describes a Go type that lies over the memory of a tensor of E.
type Adapter[X any, E dlpack.Element] struct {
	// Wrap returns an X over v. After a dlpack.ErrLayout it is given a packed copy.
	Wrap func(v dlpack.MutView[E]) (X, error)
	// Unwrap returns the elements of x, or false if x is nil.
	Unwrap func(x X) (dlpack.MutView[E], bool)
	// Watch, if not nil, is called before a function that may write x, which lies over v. What it
	// returns gives the elements afterwards, in place of Unwrap.
	Watch func(x X, v dlpack.MutView[E]) func() dlpack.MutView[E]
}

// Codec returns the adapter's conversions. Where X is an interface, Go objects that satisfy it pass too.
func (ad Adapter[X, E]) Codec() *Codec[X] {
	e := elementOf[E]()
	return &Codec[X]{
		take: func(c *Call, v *value) X {
			if v.kind == kindObject {
				if x, ok := c.object(v).(X); ok {
					return x
				}
			}
			return ad.take(c, c.hostArray(v, e), e)
		},
		give: func(c *Call, x X, out *value) {
			if v, ok := ad.Unwrap(x); ok {
				giveView(c, v.View(), e, 0, out)
			}
		},
	}
}

func (ad Adapter[X, E]) take(c *Call, a array, e element) X {
	written := c.param.Written
	v := borrowView[E](c.takeBlock(a, e, written))
	x, err := ad.Wrap(v)
	if errors.Is(err, dlpack.ErrLayout) {
		b := c.pack(a, "the Go type cannot express its strides", written, false)
		v = borrowView[E](nil, b.first, b.dims)
		x, err = ad.Wrap(v)
	}
	c.must(err)
	if !written {
		return x
	}
	current := func() dlpack.MutView[E] {
		now, _ := ad.Unwrap(x)
		return now
	}
	if ad.Watch != nil {
		current = ad.Watch(x, v)
	}
	c.afterwards(func() { follow(c, v, current()) })
	return x
}

// follow brings values home after the function pointed an argument at other memory.
func follow[E dlpack.Element](c *Call, given, now dlpack.MutView[E]) {
	if given.Size() == 0 && now.Size() == 0 {
		return
	}
	if !slices.Equal(given.Shape(), now.Shape()) {
		c.fail(fmt.Errorf("%w: the function changed its shape from %s to %s; pass an array of that shape",
			dlpack.ErrShape, tuple(given.Shape()), tuple(now.Shape())))
	}
	moved := given.Pointer() != now.Pointer()
	for axis, n := range given.Shape() {
		moved = moved || n > 1 && given.Stride(axis) != now.Stride(axis)
	}
	if moved {
		core.CountCopy()
		given.CopyFrom(now.View())
	}
}
