package pytensor

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// An extent is the value that a name in a shape has taken.
type extent struct {
	name string
	from string // the parameter that gave it the value
	n    int
}

// Constrained wraps the Run function of a function whose arg or returns directives name shapes or devices, so that it
// checks them.
func Constrained(run func(*pycall.Call)) func(*pycall.Call) {
	return func(c *pycall.Call) {
		bound := checkConstraints(c, make([]extent, 0, 8))
		run(c)
		if c.Fn.Results != nil && !c.HasReturnedError() {
			shapeResults(c.ForResult(), bound)
		}
	}
}

// checkConstraints applies the arg directives, before any argument is converted. It adds the extents that they name
// to bound.
func checkConstraints(call *pycall.Call, bound []extent) []extent {
	for i := range call.Fn.Params {
		c := call.ForArg(i)
		values := []wire.Value{*c.Arg(i)}
		if c.Param.Shape != nil && pycall.LivePart(c, &values[0]) != nil {
			pycall.ReplaceViewWithCopy(c, &values[0])
		}
		if v := c.Arg(i); v.Kind == wire.KindVarargs && v.Count > 0 && v.Items()[0].Kind == wire.KindTensor {
			values = v.Items()
		}
		for j := range values {
			if c.Param.Device != "" {
				checkDevice(c, &values[j])
			}
			if c.Param.Shape == nil {
				continue
			}
			if shape, ok := shapeOf(c, &values[j]); ok {
				bound = checkShape(c, "shape", c.Param.Shape, shape, bound)
			}
		}
	}
	return bound
}

// checkDevice ends the call unless all tensors in v are on the device that the parameter's directive names.
func checkDevice(c pycall.Conv, v *wire.Value) {
	want, id := c.Param.Device, c.Param.DeviceID
	for r := range wire.Tensors(*v) {
		got, fits := r.Tensor.Device, r.Tensor.Device.IsHost()
		if want == "cuda" {
			fits = got.Type == dlpack.CUDA || got.Type == dlpack.CUDAManaged
		}
		if !fits || id >= 0 && id != got.ID {
			if id >= 0 {
				want = fmt.Sprint(want, ":", id)
			}
			c.Fail(fmt.Errorf("%w: want a tensor on %s, got one on %v; move it there first",
				dlpack.ErrDevice, want, got))
		}
	}
}

// shapeOf returns the shape of a tensor or of nested lists. Anything else is for its codec to judge.
func shapeOf(c pycall.Conv, v *wire.Value) ([]int, bool) {
	if v.Kind == wire.KindTensor {
		return arrays.CheckTensor(c, v, "").Ref.Shape(), true
	}
	if v.Kind == wire.KindInts || v.Kind == wire.KindFloats {
		return []int{int(v.Count)}, true
	}
	if !v.IsSequence() {
		return nil, false
	}
	var inner []int
	for i := range v.Items() {
		shape, _ := shapeOf(c, &v.Items()[i])
		if i > 0 && !slices.Equal(shape, inner) {
			c.Fail(fmt.Errorf("%w: want lists of one shape, got ragged lists", dlpack.ErrShape))
		}
		inner = shape
	}
	return append([]int{int(v.Count)}, inner...), true
}

// checkShape ends the call unless a shape fits the one that a directive wants. It adds the names that an argument is
// the first to use to bound. what starts the message.
func checkShape(c pycall.Conv, what string, want []string, shape []int, bound []extent) []extent {
	fail := func(detail string) {
		c.Fail(fmt.Errorf("%w: want %s %s%s, got %s",
			dlpack.ErrShape, what, message.Tuple(want), detail, message.Tuple(shape)))
	}
	if len(shape) != len(want) {
		if c.Param == nil { // a result's names all come from the arguments
			fail(valuesOf(want, bound))
		}
		fail("")
	}
	for axis, name := range want {
		at := slices.IndexFunc(bound, func(e extent) bool { return e.name == name })
		switch {
		case name == "_":
		case name[0] <= '9':
			if n, _ := strconv.Atoi(name); n != shape[axis] {
				fail("")
			}
		case at < 0 && c.Param == nil: // the argument that would name it is None
		case at < 0:
			bound = append(bound, extent{name, c.Param.Name, shape[axis]})
		case bound[at].n != shape[axis]:
			fail(valuesOf([]string{name}, bound))
		}
	}
	return bound
}

// valuesOf says what some names stand for, for a message.
func valuesOf(names []string, bound []extent) string {
	var parts []string
	for _, e := range bound {
		part := fmt.Sprintf("%s = %d as in '%s'", e.name, e.n, e.from)
		if slices.Contains(names, e.name) && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	if parts == nil {
		return ""
	}
	return " with " + strings.Join(parts, " and ")
}

// shapeResults applies the returns directives to what the function has given.
func shapeResults(c pycall.Conv, bound []extent) {
	results := unsafe.Slice(&c.Frame.Result, 1)
	if len(c.Fn.Results) > 1 {
		results = c.Frame.Result.Items()
	}
	for i, want := range c.Fn.Results {
		if want.Shape == nil {
			continue
		}
		want.Shape = expandShape(c, want.Shape)
		bound = bindIntegers(c, want.Shape, bound)
		var declared [8]int
		shape, size := resolve(declared[:0], want.Shape, bound)
		v := &results[i]
		if v.Kind == wire.KindNone && size == 0 {
			continue
		}
		if v.Kind != wire.KindTensor {
			c.Fail(fmt.Errorf("%w: want a result of shape %s, got %v", dlpack.ErrShape, message.Tuple(want.Shape), v))
		}
		// A slice has no shape of its own, and to gonum every empty matrix is 0 x 0.
		r := v.TensorRef()
		n := strided.Elements{Dims: r.Dims()}.Size()
		open := slices.Index(shape, -1)
		if open >= 0 && size > 0 {
			shape[open] = n / size
			size *= shape[open]
		}
		mayReshape := want.Flat || n == 0 && open < 0
		if mayReshape && n == size && !slices.Contains(shape, -1) && !slices.Equal(shape, r.Shape()) {
			r.SetDims(arrays.PackedElements(c, nil, r.Tensor.DType, shape...).Dims)
		}
		bound = checkShape(c, "a result of shape", want.Shape, r.Shape(), bound)
	}
}

// expandShape returns the extents of the argument x for the shape ["*x"], and any other shape as it is.
func expandShape(c pycall.Conv, shape []string) []string {
	if len(shape) != 1 || shape[0][0] != '*' {
		return shape
	}
	i := slices.IndexFunc(c.Fn.Params, func(p facts.Param) bool { return p.Name == shape[0][1:] })
	c = c.ForArg(i)
	extents, hasShape := shapeOf(c, c.Arg(i))
	if !hasShape && c.Arg(i).Kind == wire.KindNone {
		extents = []int{0}
	} else if !hasShape {
		c.FailType("an array, whose shape the result takes", c.Arg(i))
	}
	expanded := make([]string, len(extents))
	for axis, n := range extents {
		expanded[axis] = strconv.Itoa(n)
	}
	return expanded
}

// bindIntegers adds the integer parameters that a result's shape names.
func bindIntegers(c pycall.Conv, shape []string, bound []extent) []extent {
	for i := range c.Fn.Params {
		name := c.Fn.Params[i].Name
		if slices.Contains(shape, name) && c.Fn.Params[i].IsExtent {
			bound = append(bound, extent{name, name, pyvalue.Number[int]().Arg(c.Call, i)})
		}
	}
	return bound
}

// resolve appends a shape's extents to known, with -1 for each name that has no value. It also returns the product of
// the others, or the largest int if that overflows.
func resolve(known []int, shape []string, bound []extent) (_ []int, size int) {
	size = 1
	for _, name := range shape {
		n := -1
		if name[0] <= '9' {
			n, _ = strconv.Atoi(name)
		} else if at := slices.IndexFunc(bound, func(e extent) bool { return e.name == name }); at >= 0 {
			n = bound[at].n
		}
		known = append(known, max(n, -1))
		if n > 0 && size > math.MaxInt/n {
			size = math.MaxInt
		} else if n >= 0 {
			size *= n
		}
	}
	return known, size
}
