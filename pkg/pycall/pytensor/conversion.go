package pytensor

import (
	"fmt"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A Conversion describes a Go type that is laid out unlike any tensor of E, and so crosses as a copy.
type Conversion[X any, E dlpack.Element] struct {
	// Why is the reason for copying an argument, which no_copies() reports.
	Why string
	// From returns a copy of v as an X.
	From func(v dlpack.View[E]) (X, error)
	// Watch is called before a function that may write x, which is From(v) and not empty. What it returns gives the
	// elements of v, in row-major order, with the function's changes, or nil if there are none.
	Watch func(x X, v dlpack.View[E]) func() ([]E, error)
	// To returns a packed copy of x, which is not nil.
	To func(x X) dlpack.MutView[E]
	// Store gives x what a callable has changed in such a copy.
	Store func(x X, now, before []E)
}

// Codec returns the conversions. It takes only tensors.
func (cv Conversion[X, E]) Codec() *pycall.Codec[X] {
	return &pycall.Codec[X]{FromPython: cv.take, ToPython: cv.give}
}

func (cv Conversion[X, E]) take(c pycall.Conv, v *wire.Value) X {
	e := strided.ElementTypeOf[E]()
	a := arrays.HostArray(c, v, e)
	b := a.Elements()
	written := c.Param.Written && a.Extent.Size > 0
	v.Flags |= wire.FlagUnchanged
	if b.First != nil {
		c.Copied(cv.Why)
	}
	if written || uintptr(b.First)&(e.Align-1) != 0 {
		b = arrays.CloneElements(c, b)
	}
	given := strided.BorrowView[E](nil, b.First, b.Dims).View()
	x, err := cv.From(given)
	c.Must(err)
	if written {
		current := cv.Watch(x, given)
		arrays.NoteCopied(c, a, a.Elements(), b)
		c.DeferWriteBack(func() {
			now, err := current()
			c.Must(err)
			if now != nil {
				arrays.StoreBack(c, a, a.Elements(), reflection.BytesOf(now), b.PackedBytes())
			}
		})
	}
	return x
}

func (cv Conversion[X, E]) give(c pycall.Conv, x X, out *wire.Value) {
	v := cv.To(x)
	giveConverted(c, x, v, out)
	arrays.OnCallableWrite(c, v.Data(), func(now, before []E) { cv.Store(x, now, before) })
}

// giveConverted gives v, which is a copy of the elements of x.
func giveConverted[E dlpack.Element](c pycall.Conv, x any, v dlpack.MutView[E], out *wire.Value) {
	if v.Size() > 0 {
		c.Copied(fmt.Sprintf("the elements of a %T are not laid out as a tensor", x))
	}
	arrays.ShareCopy(c, arrays.ViewElements(c, v.View()), 0, out)
}
