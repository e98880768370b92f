package brevity

import (
	"go/constant"
	"go/token"
	"go/types"
	"math"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// This file works out the size of each value, and the function behind each func.

var infinite = math.Inf(1)

// A value is what is known of one in a frame.
type value struct {
	size   float64 // the most that it can be
	counts uint64  // the integer parameters of the bound function on which that depends
	callee *callee // of a func; nil if it is not known
}

var unknown = sized(infinite)

func sized(size float64) value { return value{size: size} }

func sum(a, b value) value { return value{size: a.size + b.size, counts: a.counts | b.counts} }

// product counts a factor of less than 1 as 1, so that an empty array's other extents stay covered.
func product(a, b value) value {
	return value{size: max(a.size, 1) * max(b.size, 1), counts: a.counts | b.counts}
}

func larger(a, b value) value { return value{size: max(a.size, b.size), counts: a.counts | b.counts} }

func smaller(a, b value) value {
	if b.size < a.size {
		return b
	}
	return a
}

// A callee is a function, with the variables that it has captured.
type callee struct {
	fn       *ssa.Function
	maker    *frame // that made the closure
	bindings []ssa.Value
}

// theYield is the func that Python's iterator passes to a sequence.
var theYield = new(callee)

// valueOf finds nothing for a value that depends on itself, unless that is the counter of a loop.
func (f *frame) valueOf(v ssa.Value) value {
	found, isKnown := f.values[v]
	if !isKnown {
		f.values[v] = unknown
		found = f.evaluate(v)
		f.values[v] = found
	}
	return found
}

func (f *frame) evaluate(v ssa.Value) value {
	if array, ok := gotypes.Pointee(v.Type()).Underlying().(*types.Array); ok {
		return sized(float64(array.Len()))
	}
	switch v := v.(type) {
	case *ssa.Const:
		return sizeOfConstant(v)
	case *ssa.Function:
		return value{size: infinite, callee: &callee{fn: v}}
	case *ssa.MakeClosure:
		return value{size: infinite, callee: &callee{v.Fn.(*ssa.Function), f, v.Bindings}}
	case *ssa.ChangeType:
		return f.valueOf(v.X)
	case *ssa.Convert:
		return f.converted(v)
	case *ssa.MakeSlice:
		return f.valueOf(v.Len)
	case *ssa.Slice:
		if v.High == nil || gotypes.IsString(v.X.Type()) {
			return f.valueOf(v.X)
		}
		return f.valueOf(v.High) // which may exceed the length
	case *ssa.BinOp:
		return f.computed(v)
	case *ssa.UnOp:
		if v.Op == token.MUL {
			return f.loaded(v.X)
		}
	case *ssa.Phi:
		return f.merged(v)
	case *ssa.Call:
		return f.resultOf(v, 0)
	case *ssa.Extract:
		if call, ok := v.Tuple.(*ssa.Call); ok {
			return f.resultOf(call, v.Index)
		}
	}
	return unknown
}

func sizeOfConstant(c *ssa.Const) value {
	switch {
	case c.Value == nil && hasLength(c.Type()):
		return sized(0)
	case gotypes.IsString(c.Type()):
		return sized(float64(len(constant.StringVal(c.Value))))
	case is(c.Type(), types.IsInteger):
		return sized(math.Abs(c.Float64()))
	}
	return unknown
}

// converted relies on this: an integer that overflows is smaller than it would have been, unless it was negative and
// has become unsigned.
func (f *frame) converted(v *ssa.Convert) value {
	from, to := v.X.Type(), v.Type()
	mayBeNegative := !is(from, types.IsUnsigned) && code.LengthOf(v.X) == nil
	switch {
	case hasLength(from) && hasLength(to):
		return product(f.valueOf(v.X), sized(float64(min(bytesOfElement(from), 4)))) // a rune has up to 4 bytes
	case !is(from, types.IsInteger) || !is(to, types.IsInteger), mayBeNegative && is(to, types.IsUnsigned):
		return unknown
	}
	return f.valueOf(v.X)
}

func (f *frame) computed(v *ssa.BinOp) value {
	if !is(v.Type(), types.IsInteger|types.IsString) {
		return unknown
	}
	switch {
	case v.Op == token.ADD, v.Op == token.SUB && !is(v.Type(), types.IsUnsigned):
		return sum(f.valueOf(v.X), f.valueOf(v.Y))
	case v.Op == token.MUL:
		return product(f.valueOf(v.X), f.valueOf(v.Y))
	case v.Op == token.QUO, v.Op == token.SHR:
		return f.valueOf(v.X)
	case v.Op == token.REM:
		return smaller(f.valueOf(v.X), f.valueOf(v.Y))
	}
	return unknown
}

func (f *frame) merged(phi *ssa.Phi) value {
	for _, l := range f.loops {
		if l.counter != nil && l.counter.phi == phi {
			return f.extentOf(l.counter)
		}
	}
	merged := sized(0)
	for _, edge := range phi.Edges {
		merged = larger(merged, f.valueOf(edge))
	}
	return merged
}

// loaded knows only a variable that closures have captured, and that is assigned once, by its own function.
func (f *frame) loaded(address ssa.Value) value {
	switch address := address.(type) {
	case *ssa.FreeVar:
		if f.callee.maker != nil {
			return f.callee.maker.loaded(f.callee.bindings[indexOf(address)])
		}
	case *ssa.Alloc:
		stores, areAll := storesTo(address)
		if areAll && len(stores) == 1 && stores[0].Parent() == f.callee.fn {
			return f.valueOf(stores[0].Val)
		}
	}
	return unknown
}

func (f *frame) resultOf(call *ssa.Call, i int) value {
	args := call.Call.Args
	switch code.BuiltinName(call) {
	case "len":
		return f.valueOf(args[0])
	case "append":
		return sum(f.valueOf(args[0]), f.valueOf(args[1]))
	case "min", "max":
		most := sized(0)
		for _, arg := range args {
			most = larger(most, f.valueOf(arg))
		}
		return most
	}
	if known := libraryFunctionOf(&call.Call); known != nil {
		return known.sizeOfResult(f, args)
	}
	if inner := f.frameOf(call); inner != nil {
		return inner.result(i)
	}
	return unknown
}

// result returns what is known of one of the frame's results. A func is known only if there is one besides nil.
func (f *frame) result(i int) value {
	var found []value
	for _, returned := range resultsOf(f.callee.fn, i) {
		if c, isConstant := returned.(*ssa.Const); !isConstant || !c.IsNil() {
			found = append(found, f.valueOf(returned))
		}
	}
	if len(found) == 1 {
		return found[0]
	}
	most := sized(0)
	for _, v := range found {
		most = larger(most, v)
	}
	return most
}
