package pytensor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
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
		if ad.Empty != nil && c.Param.Written && (v.Kind == wire.KindNone || arrays.HostArray(c, v, e).Extent.Size == 0) {
			return ad.takeOutParam(c, v, e)
		}
		return ad.take(c, arrays.HostArray(c, v, e), e)
	}}
}

func (ad Adapter[X, E]) give(c pycall.Conv, x X, out *wire.Value) {
	if reflection.IsNil(x) {
		return
	}
	if all := pycall.FindState[[]*outParam](c.Call); all != nil {
		for _, s := range *all {
			s.given = s.given || s.x == any(x)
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
	given bool                       // it is one already
	give  func(out *wire.Value) bool // if it was sized
}

func (ad Adapter[X, E]) takeOutParam(c pycall.Conv, v *wire.Value, e strided.ElementType) X {
	x, all := ad.Empty(), pycall.StateOf[[]*outParam](c.Call)
	if *all == nil {
		c.Queue(pycall.AddResultsPhase, func() { giveOutParams(c, *all) })
	}
	*all = append(*all, &outParam{x: x, give: func(out *wire.Value) bool {
		if now, _ := ad.Unwrap(x); now.Size() > 0 {
			ad.give(c.WithParam(nil), x, out)
			return true
		}
		if v.Kind == wire.KindNone {
			arrays.HostArray(c, v, e) // it needed an array after all
		}
		return false
	}})
	return x
}

// giveOutParams adds those arguments after the results.
func giveOutParams(c pycall.Conv, params []*outParam) {
	result := &c.Frame.Result
	all := []wire.Value{*result}
	if result.Kind == wire.KindNone || result.Kind == wire.KindTuple {
		all = slices.Clone(result.Items())
	}
	n := len(all)
	for _, s := range params {
		if out := new(wire.Value); !s.given && s.give(out) {
			all = append(all, *out)
		}
	}
	if len(all) == 1 {
		*result = all[0]
	} else if len(all) > n {
		copy(c.Frame.SetSequence(result, wire.KindTuple, len(all)), all)
	}
}

// withoutTensor takes a Go object, or None where it clears a field or the function expects nil.
func withoutTensor[X any](c pycall.Conv, v *wire.Value) (x X, ok bool) {
	if v.Kind == wire.KindNone {
		return x, c.Param.AlwaysKept || c.Param.Nilable
	}
	if v.Kind == wire.KindTensor && !pyobject.Classes[int(v.Class)].WasAnalysed {
		return x, false // its class, if any, is one of a tensor's own forms
	}
	return pyobject.GoValueAs[X](c, v)
}

// giveConverted gives v, which is a copy of the elements of x.
func giveConverted[E dlpack.Element](c pycall.Conv, x any, v dlpack.MutView[E], out *wire.Value) {
	if v.Size() > 0 {
		c.Copied(fmt.Sprintf("the elements of a %T are not laid out as a tensor", x))
	}
	arrays.ShareCopy(c, arrays.ViewElements(c, v.View()), 0, out)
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

// reassignedView returns the elements if the function pointed an argument at other memory.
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

// A Conversion describes a Go type that is laid out unlike any tensor of E, and so crosses as a copy.
type Conversion[X any, E dlpack.Element] struct {
	Why  string // an argument is copied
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
	b, written := a.Elements(), c.Param.Written && a.Extent.Size > 0
	if v.Flags |= wire.FlagUnchanged; b.First != nil {
		c.Copied(cv.Why)
	}
	if written || uintptr(b.First)&(e.Align-1) != 0 {
		b = arrays.CloneElements(c, b)
	}
	given := strided.BorrowView[E](nil, b.First, b.Dims).View()
	x, err := cv.From(given)
	if c.Must(err); written {
		current := cv.Watch(x, given)
		arrays.NoteCopied(c, a, a.Elements(), b)
		c.DeferWriteBack(func() {
			now, err := current()
			if c.Must(err); now != nil {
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

// A Choice picks one of several codecs for each value.
type Choice[X any] struct {
	Want    string // for an argument that is no tensor
	IsImage bool   // so a PIL image is taken by its colours, however it stores them
	// Take picks for a tensor, which got describes.
	Take func(dtype dlpack.DType, shape []int, got fmt.Stringer) (*pycall.Codec[X], error)
	// Give picks for a result that is not nil.
	Give func(x X) *pycall.Codec[X]
}

// Codec returns the conversions. Go objects that can be an X pass too.
func (ch Choice[X]) Codec() *pycall.Codec[X] {
	return &pycall.Codec[X]{
		FromPython: func(c pycall.Conv, v *wire.Value) X {
			if x, ok := withoutTensor[X](c, v); ok {
				return x
			}
			if v.Kind == wire.KindTensor && v.TensorRef().Flags&dlpack.IsCopied != 0 && ch.IsImage {
				if pixels := c.CallHook(wire.HookPixels, v, "", facts.Own); pixels.Kind == wire.KindTensor {
					v = pixels
				}
			}
			r := arrays.CheckTensor(c, v, ch.Want).Ref
			k, err := ch.Take(r.Tensor.DType, r.Shape(), v)
			c.Must(err)
			return k.FromPython(c, v)
		},
		ToPython: func(c pycall.Conv, x X, out *wire.Value) {
			if !reflection.IsNil(x) {
				ch.Give(x).ToPython(c, x, out)
			}
		},
	}
}
