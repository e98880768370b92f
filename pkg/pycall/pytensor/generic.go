package pytensor

import (
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyobject"
)

// An Instance is a generic function with an element type for each type parameter. The zero DType stands for string.
type Instance struct {
	DTypes []dlpack.DType
	Run    func(*pycall.Call)
}

// Generic returns a Run function that picks an instance. For each type parameter, inferredFrom lists the
// parameters that mention it: the first tensor among them decides, or else the widest Python number. The
// instances are every combination, in lexical order.
func Generic(inferredFrom [][]int, instances ...Instance) func(*pycall.Call) {
	return func(c *pycall.Call) {
		candidates := instances
		for k, params := range inferredFrom {
			dt := choose(c, params, k, candidates)
			candidates = candidates[slices.IndexFunc(candidates, func(in Instance) bool { return in.DTypes[k] == dt }):]
		}
		candidates[0].Run(c)
	}
}

// Python's numbers, narrowest first, and the type codes that can hold each, best first.
var numberCodes = [][]dlpack.TypeCode{
	{dlpack.Bool, dlpack.Int, dlpack.Uint, dlpack.Float, dlpack.Complex},
	{dlpack.Int, dlpack.Uint, dlpack.Float, dlpack.Complex},
	{dlpack.Float, dlpack.Complex},
	{dlpack.Complex},
}

// widest returns the index in numberCodes of the widest number in v, or -1.
func widest(v *wire.Value) int {
	switch v.Kind {
	case wire.KindBool:
		return 0
	case wire.KindInt, wire.KindUint, wire.KindHuge:
		return 1
	case wire.KindFloat:
		return 2
	case wire.KindComplex:
		return 3
	}
	width, items := -1, v.Items()
	for i := range items {
		if v.Kind != wire.KindDict || i%2 == 1 {
			width = max(width, widest(&items[i]))
		}
	}
	return width
}

// hasText reports whether v is a str, or its first value is.
func hasText(v *wire.Value) bool {
	items := v.Items()
	return v.Kind == wire.KindStr || len(items) > 0 && hasText(&items[wire.BoolValue(v.Kind == wire.KindDict).Word])
}

func choose(call *pycall.Call, params []int, k int, instances []Instance) dlpack.DType {
	width := -1
	for _, i := range params {
		c := call.ForArg(i)
		pyobject.MakeViewsPlain(c, c.Arg(i))
		if hasText(c.Arg(i)) && instances[len(instances)-1].DTypes[k] == (dlpack.DType{}) {
			return dlpack.DType{}
		}
		for first := range wire.Tensors(*c.Arg(i)) {
			_, err := first.Tensor.Check(first.Flags)
			c.Must(err)
			dt := first.Tensor.DType
			if !slices.ContainsFunc(instances, func(in Instance) bool { return in.DTypes[k] == dt }) {
				failChoice(c, i, k, instances)
			}
			return dt
		}
		width = max(width, widest(c.Arg(i)))
	}
	if width < 0 {
		width = 2 // float
	}
	// The widest dtype of the first code that has one.
	for _, code := range numberCodes[width] {
		var best dlpack.DType
		for _, in := range instances {
			if dt := in.DTypes[k]; dt.Code == code && dt.Bits > best.Bits {
				best = dt
			}
		}
		if best.Bits > 0 {
			return best
		}
	}
	return instances[0].DTypes[k]
}

func failChoice(c pycall.Conv, i, k int, instances []Instance) {
	var names []string
	for _, in := range instances {
		if name := in.DTypes[k].String(); in.DTypes[k].Bits > 0 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	c.FailType("one of "+strings.Join(names, ", "), c.Arg(i))
}
