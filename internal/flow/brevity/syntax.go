package brevity

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// This file has the questions about types and code that need no frame.

// is reports whether t is a basic type with any of some properties.
func is(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

func isFunc(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

func hasLength(t types.Type) bool {
	_, isSlice := t.Underlying().(*types.Slice)
	return isSlice || gotypes.IsString(t) || gotypes.IsNamed(t, mapping.DLPack, "View", "MutView")
}

// isComparedByBits reports whether comparing or hashing a t looks no further than the value itself.
func isComparedByBits(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Array:
		return isComparedByBits(t.Elem())
	case *types.Struct:
		looksFurther := func(field *types.Var) bool { return !isComparedByBits(field.Type()) }
		return !slices.ContainsFunc(slices.Collect(t.Fields()), looksFurther)
	}
	return !types.IsInterface(t) && !gotypes.IsString(t)
}

// Every target has 64 bits.
var layout = types.SizesFor("gc", "amd64")

func wordsOf(t types.Type) float64 { return float64(layout.Sizeof(t)) / 8 }

// bytesOfElement takes the type of a slice or a string.
func bytesOfElement(t types.Type) int64 {
	if slice, ok := t.Underlying().(*types.Slice); ok {
		return layout.Sizeof(slice.Elem())
	}
	return 1
}

// resultsOf returns what each of a function's return statements gives for one result.
func resultsOf(fn *ssa.Function, i int) (results []ssa.Value) {
	for _, b := range fn.Blocks {
		if statement, ok := lastOf(b).(*ssa.Return); ok {
			results = append(results, statement.Results[i])
		}
	}
	return results
}

func lastOf(b *ssa.BasicBlock) ssa.Instruction { return b.Instrs[len(b.Instrs)-1] }

func indexOf(v *ssa.FreeVar) int { return slices.Index(v.Parent().FreeVars, v) }

// storesTo returns the assignments to a variable, in its function and in closures. Those may not be all if its address
// is used in any other way.
func storesTo(address ssa.Value) (stores []*ssa.Store, areAll bool) {
	for _, use := range *address.Referrers() {
		switch use := use.(type) {
		case *ssa.UnOp:
		case *ssa.Store:
			if use.Addr != address {
				return nil, false
			}
			stores = append(stores, use)
		case *ssa.MakeClosure:
			inner, areAll := storesTo(use.Fn.(*ssa.Function).FreeVars[slices.Index(use.Bindings, address)])
			if !areAll {
				return nil, false
			}
			stores = append(stores, inner...)
		default:
			return nil, false
		}
	}
	return stores, true
}

// captured returns the variable that a free one stands for, and any other value as it is.
func captured(v ssa.Value) ssa.Value {
	free, ok := v.(*ssa.FreeVar)
	if !ok || free.Parent().Parent() == nil {
		return v
	}
	for _, use := range *free.Parent().Referrers() {
		if closure, ok := use.(*ssa.MakeClosure); ok {
			return captured(closure.Bindings[indexOf(free)])
		}
	}
	return v
}

// restOf returns the arguments that a call has written out for a variadic parameter.
func restOf(slice ssa.Value) (args []ssa.Value, areWrittenOut bool) {
	if c, ok := slice.(*ssa.Const); ok {
		return nil, c.IsNil()
	}
	whole, ok := slice.(*ssa.Slice)
	if !ok {
		return nil, false
	}
	array, ok := whole.X.(*ssa.Alloc)
	if !ok || array.Comment != "varargs" {
		return nil, false
	}
	for _, use := range *array.Referrers() {
		if element, ok := use.(*ssa.IndexAddr); ok {
			args = append(args, (*element.Referrers())[0].(*ssa.Store).Val)
		}
	}
	return args, true
}

// growsInPlace reports whether a call of append has the form x = append(x, ...), for a field or a package variable. A
// copy of x is then so rare that it costs each call a constant time, as with a list of Python's.
func growsInPlace(call *ssa.Call) bool {
	load, ok := call.Call.Args[0].(*ssa.UnOp)
	if !ok || load.Op != token.MUL {
		return false
	}
	return slices.ContainsFunc(*call.Referrers(), func(use ssa.Instruction) bool {
		store, ok := use.(*ssa.Store)
		return ok && isSameVariable(store.Addr, load.X)
	})
}

func isSameVariable(a, b ssa.Value) bool {
	first, isField := a.(*ssa.FieldAddr)
	second, isAlsoField := b.(*ssa.FieldAddr)
	if isField && isAlsoField {
		return first.Field == second.Field && isSameVariable(first.X, second.X)
	}
	_, isLocal := a.(*ssa.Alloc)
	return a == b && !isLocal
}
