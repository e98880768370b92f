// Package calltest plays C's part in a call, so that codecs can be tested without Python. It lies in testdata because
// wheels leave that out.
package calltest

import (
	"math"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A Call has a frame, and all that the frame points to.
type Call struct {
	Frame wire.Frame
	Fn    pycall.Function

	arena   [1 << 13]uint64 // large enough that the frame never asks C for more
	memory  []any           // what the frame refers to by address only
	sources uintptr         // how many Python objects have been made up
}

// live keeps calls on the heap, where their addresses hold still.
var live []*Call

// New returns a call of a function "f()" with the given parameters.
func New(params ...facts.Param) *Call {
	c := &Call{Fn: pycall.Function{Function: facts.Function{Label: "f()"}, Params: params}}
	live = append(live, c)
	return c
}

// Read returns a parameter that the function only reads.
func Read(name string) facts.Param { return facts.Param{Name: name} }

// Written returns a parameter that the function may write.
func Written(name string) facts.Param {
	return facts.Param{Name: name, Usage: facts.Usage{Written: true}}
}

// Bind registers run as the function, and sets the arguments.
func (c *Call) Bind(run func(*pycall.Call), args ...wire.Value) {
	c.Fn.Run = run
	c.Frame.Args = uintptr(keep(c, args))
	pycall.Register(&c.Fn)
	c.Frame.Function = uint32(c.Fn.Number())
}

// Dispatch enters Go as C does, and leaves the result or the failure in the frame.
func (c *Call) Dispatch() {
	c.Frame.Free = uintptr(unsafe.Pointer(&c.arena))
	c.Frame.End = c.Frame.Free + unsafe.Sizeof(c.arena)
	pycall.Dispatch(&c.Frame)
}

// Run calls run with the arguments, and then runs the write-backs. It returns the first failure as a Go error.
func (c *Call) Run(run func(*pycall.Call), args ...wire.Value) (err error) {
	c.Bind(func(call *pycall.Call) {
		err = call.FinishCallback(failures.CatchPanic(func() { run(call) }))
	}, args...)
	c.Dispatch()
	return err
}

// Updates returns the changes that the call has queued for Python's containers, oldest first.
func (c *Call) Updates() []*wire.Update {
	var all []*wire.Update
	for u := core.At[wire.Update](c.Frame.Updates); u != nil; u = core.At[wire.Update](u.Next) {
		all = append(all, u)
	}
	slices.Reverse(all)
	return all
}

// Float returns a float.
func Float(x float64) wire.Value { return wire.Value{Kind: wire.KindFloat, Word: math.Float64bits(x)} }

// Str returns a str.
func (c *Call) Str(s string) wire.Value {
	return wire.Value{Kind: wire.KindStr, Word: keep(c, []byte(s)), Count: uint64(len(s))}
}

// Tuple returns a tuple.
func (c *Call) Tuple(items ...wire.Value) wire.Value {
	return wire.Value{Kind: wire.KindTuple, Word: keep(c, items), Count: uint64(len(items))}
}

// List returns a list. The list and its items are identified as by [Call.Identified].
func (c *Call) List(items ...wire.Value) wire.Value {
	for i := range items {
		items[i] = c.Identified(items[i])
	}
	return c.Identified(wire.Value{Kind: wire.KindList, Word: keep(c, items), Count: uint64(len(items))})
}

// Dict is [Call.List] for a dict. Each key is followed by its value.
func (c *Call) Dict(items ...wire.Value) wire.Value {
	dict := c.List(items...)
	dict.Kind = wire.KindDict
	dict.Count /= 2
	return dict
}

// Identified returns v with a made-up address for its Python object, unless it has one. No message may name the type
// of such a value, since that would follow the address.
func (c *Call) Identified(v wire.Value) wire.Value {
	if v.Source == 0 {
		c.sources++
		v.Source = c.sources
	}
	return v
}

// Tensor returns a host tensor over data. dims has the shape, followed by the strides.
func Tensor[T dlpack.Element](c *Call, data []T, dims ...int) wire.Value {
	refs := make([]core.TensorRef, 1)
	refs[0].Tensor = dlpack.Descriptor{Data: uintptr(keep(c, data)), Device: dlpack.Host, DType: dlpack.DTypeOf[T]()}
	keep(c, dims)
	refs[0].SetDims(dims)
	return wire.Value{Kind: wire.KindTensor, Word: keep(c, refs)}
}

// keep returns the address of a slice's elements, which stay there for as long as the call exists.
func keep[T any](c *Call, s []T) uint64 {
	c.memory = append(c.memory, s)
	return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(s))))
}
