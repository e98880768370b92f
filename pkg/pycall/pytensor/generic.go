package pytensor

import (
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/columnar"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyobject"
)

// An Instance is a generic function with an element type for each type parameter. The zero DType stands for string.
type Instance struct {
	DTypes []dlpack.DType
	Run    func(*pycall.Call)
}

// Generic returns a Run function that picks an instance. For each type parameter, inferredFrom lists the parameters
// that mention it. The first tensor or column among them decides, or else the widest Python number. instances has every
// combination of types, in lexical order.
func Generic(inferredFrom [][]int, instances ...Instance) func(*pycall.Call) {
	return func(c *pycall.Call) {
		candidates := instances
		for k, params := range inferredFrom {
			dt := choose(c, params, k, candidates)
			first := slices.IndexFunc(candidates, func(in Instance) bool { return in.DTypes[k] == dt })
			candidates = candidates[first:]
		}
		candidates[0].Run(c)
	}
}

// choose returns the dtype for type parameter k, which the given parameters mention.
func choose(call *pycall.Call, params []int, k int, instances []Instance) dlpack.DType {
	has := func(dt dlpack.DType) bool {
		return slices.ContainsFunc(instances, func(in Instance) bool { return in.DTypes[k] == dt })
	}
	width := noWidth
	for _, i := range params {
		c := call.ForArg(i)
		pyobject.MakeViewsPlain(c, c.Arg(i))
		if hasText(c.Arg(i)) && has(dlpack.DType{}) {
			return dlpack.DType{}
		}
		if c.Arg(i).Kind == wire.KindColumn {
			dt := dtypeOfColumn(c, c.Arg(i))
			if !has(dt) {
				failChoice(c, i, k, instances)
			}
			return dt
		}
		for first := range wire.Tensors(*c.Arg(i)) {
			_, err := first.Tensor.Check(first.Flags)
			c.Must(err)
			dt := first.Tensor.DType
			if !has(dt) {
				failChoice(c, i, k, instances)
			}
			return dt
		}
		width = max(width, widest(c.Arg(i)))
	}
	if width == noWidth {
		width = floatWidth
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

// dtypeOfColumn returns zero, which chooses strings, for a column that holds anything but numbers.
func dtypeOfColumn(c pycall.Conv, v *wire.Value) dlpack.DType {
	data := c.CallHook(wire.HookFirstChunk, v, "", facts.Plain).ArrowData()
	if data == nil {
		return dlpack.DType{}
	}
	return columnar.DTypeOf(data.Values().Format)
}

// failChoice ends the call since no instance has the dtype of argument i for type parameter k.
func failChoice(c pycall.Conv, i, k int, instances []Instance) {
	var names []string
	for _, in := range instances {
		if name := in.DTypes[k].String(); in.DTypes[k].Bits > 0 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	c.FailType("one of "+strings.Join(names, ", "), c.Arg(i))
}

// These are the widths of Python's numbers. Each can hold the values of those before it.
const (
	noWidth = iota - 1
	boolWidth
	intWidth
	floatWidth
	complexWidth
)

// numberCodes has, for each width, the type codes that can hold such a number, best first.
var numberCodes = [][]dlpack.TypeCode{
	boolWidth:    {dlpack.Bool, dlpack.Int, dlpack.Uint, dlpack.Float, dlpack.Complex},
	intWidth:     {dlpack.Int, dlpack.Uint, dlpack.Float, dlpack.Complex},
	floatWidth:   {dlpack.Float, dlpack.Complex},
	complexWidth: {dlpack.Complex},
}

// widest returns the width of the widest number in v, or noWidth. The keys of a dict do not count.
func widest(v *wire.Value) int {
	switch v.Kind {
	case wire.KindBool:
		return boolWidth
	case wire.KindInt, wire.KindUint, wire.KindHuge:
		return intWidth
	case wire.KindFloat:
		return floatWidth
	case wire.KindComplex:
		return complexWidth
	}
	width, items := noWidth, v.Items()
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
	switch {
	case len(items) == 0:
		return v.Kind == wire.KindStr
	case v.Kind == wire.KindDict:
		return hasText(&items[1])
	}
	return hasText(&items[0])
}
