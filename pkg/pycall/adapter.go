package pycall

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// An Adapter describes a Go type that lies over the memory of a tensor of E.
type Adapter[X any, E dlpack.Element] struct {
	// Wrap returns an X over v. After a dlpack.ErrLayout it is given a packed copy.
	Wrap func(v dlpack.MutView[E], written bool) (X, error)
	// Unwrap returns the elements of x, which is not nil, and whether they are x's own rather than a copy.
	Unwrap func(x X) (v dlpack.MutView[E], shared bool)
	// Watch, if not nil, is called before a function that may write x, which lies over v. What it
	// returns gives the elements afterwards, in place of Unwrap.
	Watch func(x X, v dlpack.MutView[E]) func() dlpack.MutView[E]
}

// Codec returns the adapter's conversions. Where X is an interface, Go objects that satisfy it pass too.
func (ad Adapter[X, E]) Codec() *Codec[X] {
	e := elementOf[E]()
	return &Codec[X]{
		take: func(c *Call, v *value) (x X) {
			if v.kind == kindNone && c.param.Adopted {
				return x
			}
			if x, ok := objectAs[X](c, v); ok {
				return x
			}
			return ad.take(c, c.hostArray(v, e), e)
		},
		give: func(c *Call, x X, out *value) {
			if isNil(x) {
				return
			}
			v, shared := ad.Unwrap(x)
			if shared || v.Size() == 0 {
				giveView(c, v.View(), e, 0, out)
				return
			}
			c.copied(fmt.Sprintf("the elements of a %T are not laid out as a tensor", x))
			c.shareCopy(viewBlock(v.View(), e.dtype, allocate[int](c.frame, 2*v.Rank())), out)
		},
	}
}

func (ad Adapter[X, E]) take(c *Call, a array, e element) X {
	written := c.param.Written
	v := borrowView[E](c.takeBlock(a, e, written))
	x, err := ad.Wrap(v, written)
	if errors.Is(err, dlpack.ErrLayout) {
		b := c.pack(a, "the Go type cannot use its strides", written, false)
		v = borrowView[E](nil, b.first, b.dims)
		x, err = ad.Wrap(v, written)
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
	c.watch(a, func() []byte { return movedView(c, v, current()) })
	return x
}

// movedView returns the elements if the function pointed an argument at other memory.
func movedView[E dlpack.Element](c *Call, given, now dlpack.MutView[E]) []byte {
	if given.Size() == 0 && now.Size() == 0 {
		return nil
	}
	if !slices.Equal(given.Shape(), now.Shape()) {
		c.fail(fmt.Errorf("%w: the function changed its shape from %s to %s; pass an array of that shape",
			dlpack.ErrShape, tuple(given.Shape()), tuple(now.Shape())))
	}
	moved := given.Pointer() != now.Pointer()
	for axis, n := range given.Shape() {
		moved = moved || n > 1 && given.Stride(axis) != now.Stride(axis)
	}
	if !moved {
		return nil
	}
	return bytesOf(now.Clone().Data())
}
