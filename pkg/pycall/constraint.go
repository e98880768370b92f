package pycall

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// tuple formats a shape as Python does.
func tuple[T any](extents []T) string {
	parts := make([]string, len(extents))
	for i, n := range extents {
		parts[i] = fmt.Sprint(n)
	}
	if len(parts) == 1 {
		return "(" + parts[0] + ",)"
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// An extent is the value that a name in a shape has taken.
type extent struct {
	name, from string
	n          int
}

// checkConstraints applies the arg directives, before any argument is converted.
func (c *Call) checkConstraints() {
	bound := make([]extent, 0, 8)
	for i := range c.fn.Params {
		c.param = &c.fn.Params[i]
		values := []value{*c.arg(i)}
		if v := c.arg(i); v.kind == kindVarargs && v.count > 0 && v.items()[0].kind == kindTensor {
			values = v.items()
		}
		for j := range values {
			if c.param.Device != 0 {
				c.checkDevice(&values[j])
			}
			if shape, ok := c.shapeOf(&values[j]); ok && c.param.Shape != nil {
				bound = c.checkShape(shape, bound)
			}
		}
	}
}

func (c *Call) checkDevice(v *value) {
	want := dlpack.Device{Type: c.param.Device, ID: c.param.DeviceID}
	v.eachTensor(func(r *core.Record) bool {
		got := r.Tensor.Device
		sameType := got.Type == want.Type || want.Type == dlpack.CPU && got.IsHost() ||
			want.Type == dlpack.CUDA && got.Type == dlpack.CUDAManaged
		if sameType && (want.ID < 0 || want.ID == got.ID) {
			return true
		}
		name := want.String()
		if want.ID < 0 {
			name = want.Type.String()
		}
		c.fail(fmt.Errorf("%w: want a tensor on %s, got one on %v; move it there first", dlpack.ErrDevice, name, got))
		return false
	})
}

// shapeOf returns the shape of a tensor or of nested lists. Anything else is for its codec to judge.
func (c *Call) shapeOf(v *value) ([]int, bool) {
	if v.kind == kindTensor {
		return c.tensor(v, "").record.Shape(), true
	}
	if !v.isSequence() || c.param.Shape == nil {
		return nil, false
	}
	var inner []int
	for i := range v.items() {
		shape, _ := c.shapeOf(&v.items()[i])
		if i > 0 && !slices.Equal(shape, inner) {
			c.fail(fmt.Errorf("%w: want shape %s, got ragged lists", dlpack.ErrShape, tuple(c.param.Shape)))
		}
		inner = shape
	}
	return append([]int{int(v.count)}, inner...), true
}

func (c *Call) checkShape(shape []int, bound []extent) []extent {
	want := c.param.Shape
	fail := func(detail string) {
		c.fail(fmt.Errorf("%w: want shape %s%s, got %s", dlpack.ErrShape, tuple(want), detail, tuple(shape)))
	}
	if len(shape) != len(want) {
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
		case at < 0:
			bound = append(bound, extent{name, c.param.Name, shape[axis]})
		case bound[at].n != shape[axis]:
			fail(fmt.Sprintf(" with %s = %d as in '%s'", name, bound[at].n, bound[at].from))
		}
	}
	return bound
}
