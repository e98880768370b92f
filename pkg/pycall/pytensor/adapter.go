package pytensor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyobject"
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
	// Empty, if not nil, returns an X that a function may size.
	Empty func() X
}

// Codec returns the adapter's conversions. Where X is an interface, Go objects that satisfy it pass too.
func (ad Adapter[X, E]) Codec() *pycall.Codec[X] {
	e := strided.ElementTypeOf[E]()
	return &pycall.Codec[X]{ToPython: ad.give, FromPython: func(c pycall.Conv, v *wire.Value) X {
		if x, ok := withoutTensor[X](c, v); ok {
			return x
		}
		if ad.Empty != nil && c.Param.Written &&
			(v.Kind == wire.KindNone || arrays.HostArray(c, v, e).Extent.Size == 0) {
			return ad.takeOutParam(c, v, e)
		}
		return ad.take(c, arrays.HostArray(c, v, e), e)
	}}
}

// withoutTensor takes a Go object, or None where it clears a field or the function expects nil.
func withoutTensor[X any](c pycall.Conv, v *wire.Value) (x X, ok bool) {
	if v.Kind == wire.KindNone {
		return x, c.Param.AlwaysKept || c.Param.Nilable
	}
	if v.Kind == wire.KindTensor && !pyobject.WasAnalysed(int(v.Class)) {
		return x, false // it is to be taken as a tensor, whatever class it has
	}
	return pyobject.GoValueAs[X](c, v)
}

func (ad Adapter[X, E]) take(c pycall.Conv, a arrays.Array, e strided.ElementType) X {
	written := c.Param.Written
	v := strided.BorrowView[E](arrays.TakeElements(c, a, e, written))
	x, err := ad.Wrap(v, written)
	if errors.Is(err, dlpack.ErrLayout) {
		b := arrays.Pack(c, a, "the Go type cannot use its strides", written, false)
		v = strided.BorrowView[E](nil, b.First, b.Dims)
		x, err = ad.Wrap(v, written)
	}
	c.Must(err)
	if !written {
		return x
	}
	if c.Param.Output {
		c.Queue(pycall.StartPhase, func() { v.Fill(*new(E)) })
	}
	current := func() dlpack.MutView[E] {
		now, _ := ad.Unwrap(x)
		return now
	}
	if ad.Watch != nil {
		current = ad.Watch(x, v)
	}
	arrays.TrackReassignment(c, a, func() []byte { return reassignedView(c, v, current()) })
	return x
}

// reassignedView returns the elements if the function pointed an argument at other memory, and otherwise nil.
func reassignedView[E dlpack.Element](c pycall.Conv, given, now dlpack.MutView[E]) []byte {
	if given.Size() == 0 && now.Size() == 0 {
		return nil
	}
	if !slices.Equal(given.Shape(), now.Shape()) {
		c.Fail(fmt.Errorf("%w: the function changed its shape from %s to %s; pass an array of that shape",
			dlpack.ErrShape, message.Tuple(given.Shape()), message.Tuple(now.Shape())))
	}
	moved := given.Pointer() != now.Pointer()
	for axis, n := range given.Shape() {
		moved = moved || n > 1 && given.Stride(axis) != now.Stride(axis)
	}
	if !moved {
		return nil
	}
	return reflection.BytesOf(now.Clone().Data())
}

func (ad Adapter[X, E]) give(c pycall.Conv, x X, out *wire.Value) {
	if reflection.IsNil(x) {
		return
	}
	if all := pycall.FindState[[]*outParam](c.Call); all != nil {
		for _, param := range *all {
			param.given = param.given || param.x == any(x)
		}
	}
	if v, shared := ad.Unwrap(x); shared {
		arrays.GiveElements(c, arrays.ViewElements(c, v.View()), 0, out)
	} else {
		giveConverted(c, x, v, out)
	}
}

// An outParam is an empty argument that the function may size. No array can follow that, so it becomes a result.
type outParam struct {
	x     any
	given bool                       // the function has returned it too
	give  func(out *wire.Value) bool // gives it if the function has sized it, and reports whether it did
}

func (ad Adapter[X, E]) takeOutParam(c pycall.Conv, v *wire.Value, e strided.ElementType) X {
	x := ad.Empty()
	all := pycall.StateOf[[]*outParam](c.Call)
	if *all == nil {
		c.Queue(pycall.AddResultsPhase, func() { giveOutParams(c, *all) })
	}
	*all = append(*all, &outParam{x: x, give: func(out *wire.Value) bool {
		if now, _ := ad.Unwrap(x); now.Size() > 0 {
			ad.give(c.WithParam(nil), x, out)
			return true
		}
		if v.Kind == wire.KindNone {
			arrays.HostArray(c, v, e) // which fails: the function needed an array after all
		}
		return false
	}})
	return x
}

// giveOutParams adds the out-parameters that the function has sized after its results.
func giveOutParams(c pycall.Conv, params []*outParam) {
	result := &c.Frame.Result
	all := []wire.Value{*result}
	if result.Kind == wire.KindNone || result.Kind == wire.KindTuple {
		all = slices.Clone(result.Items())
	}
	n := len(all)
	for _, param := range params {
		out := new(wire.Value)
		if !param.given && param.give(out) {
			all = append(all, *out)
		}
	}
	if len(all) == 1 {
		*result = all[0]
	} else if len(all) > n {
		copy(c.Frame.SetSequence(result, wire.KindTuple, len(all)), all)
	}
}
