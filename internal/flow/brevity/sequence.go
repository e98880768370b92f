package brevity

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/program"
)

// This file finds all the code that a sequence may run, and tells what that touches.
//
// It does not match calls with callees. Instead, each func that is called or passed on must be traced to the functions
// that it may be, and all of those count as run. A parameter is then known too, since its arguments have been traced.

// A reach is a set of functions that is closed under calls.
type reach struct {
	index     *program.Index
	bound     *ssa.Function // whose own parameters come from Python
	functions map[*ssa.Function]bool
	traced    map[ssa.Value]bool
}

func newReach(index *program.Index, bound *ssa.Function) *reach {
	return &reach{index: index, bound: bound, functions: map[*ssa.Function]bool{}, traced: map[ssa.Value]bool{}}
}

// add adds a function and what it calls. It reports false if some of that is unknown, or starts a goroutine.
func (r *reach) add(fn *ssa.Function) bool {
	if r.functions[fn] {
		return true
	}
	if len(r.functions) >= maxFrames || r.index.BodyOf(fn) != program.InGo {
		return false
	}
	r.functions[fn] = true
	return !anyInstruction(fn, func(instr ssa.Instruction) bool {
		site, isCall := instr.(ssa.CallInstruction)
		_, isGo := instr.(*ssa.Go)
		return isGo || isCall && !r.addCall(site.Common())
	})
}

func (r *reach) addCall(call *ssa.CallCommon) bool {
	if _, isBuiltin := call.Value.(*ssa.Builtin); isBuiltin || libraryFunctionOf(call) != nil {
		return true
	}
	return !call.IsInvoke() && r.trace(call.Value) && r.traceAll(call.Args)
}

// traceAll traces the funcs among some values.
func (r *reach) traceAll(values []ssa.Value) bool {
	return !slices.ContainsFunc(values, func(v ssa.Value) bool { return isFunc(v.Type()) && !r.trace(v) })
}

// trace adds the functions that a func may be.
func (r *reach) trace(v ssa.Value) bool {
	if r.traced[v] {
		return true
	}
	r.traced[v] = true
	switch v := v.(type) {
	case *ssa.Const:
		return true
	case *ssa.Parameter:
		return v.Parent() != r.bound
	case *ssa.Function:
		return r.add(v)
	case *ssa.MakeClosure:
		return r.add(v.Fn.(*ssa.Function))
	case *ssa.ChangeType:
		return r.trace(v.X)
	case *ssa.Phi:
		return r.traceAll(v.Edges)
	case *ssa.UnOp:
		return v.Op == token.MUL && r.traceVariable(captured(v.X))
	case *ssa.Call:
		return r.traceResult(v, 0)
	case *ssa.Extract:
		call, ok := v.Tuple.(*ssa.Call)
		return ok && r.traceResult(call, v.Index)
	}
	return false
}

func (r *reach) traceVariable(address ssa.Value) bool {
	if _, isLocal := address.(*ssa.Alloc); !isLocal {
		return false
	}
	stores, areAll := storesTo(address)
	return areAll && !slices.ContainsFunc(stores, func(store *ssa.Store) bool { return !r.trace(store.Val) })
}

func (r *reach) traceResult(call *ssa.Call, i int) bool {
	fn := call.Call.StaticCallee()
	return fn != nil && r.index.BodyOf(fn) == program.InGo && r.traceAll(call.Call.Args) && r.traceAll(resultsOf(fn, i))
}

// isIsolated reports whether nothing outside a sequence can affect its steps or be affected by them, provided that the
// arguments of the function that returns it are its own.
func isIsolated(index *program.Index, fn *ssa.Function) bool {
	maker, steps := newReach(index, fn), newReach(index, fn)
	if !maker.add(fn) || !steps.traceAll(resultsOf(fn, 0)) || maker.any(touchesOutside) || steps.any(touchesOutside) {
		return false
	}
	// What the function has made lasts from one loop over the sequence to the next.
	return !steps.any(func(instr ssa.Instruction) bool {
		target := writtenBy(instr)
		if target == nil {
			return false
		}
		owner := allocatorOf(target)
		return !steps.functions[owner] || maker.functions[owner]
	})
}

func (r *reach) any(holds func(ssa.Instruction) bool) bool {
	for fn := range r.functions {
		if anyInstruction(fn, holds) {
			return true
		}
	}
	return false
}

func anyInstruction(fn *ssa.Function, holds func(ssa.Instruction) bool) bool {
	return slices.ContainsFunc(fn.Blocks, func(b *ssa.BasicBlock) bool { return slices.ContainsFunc(b.Instrs, holds) })
}

// touchesOutside reports whether an instruction uses a package variable, a channel, or a function that has effects.
func touchesOutside(instr ssa.Instruction) bool {
	if site, ok := instr.(ssa.CallInstruction); ok {
		if known := libraryFunctionOf(site.Common()); known != nil && known.hasEffects {
			return true
		}
	}
	return waits(instr) || slices.ContainsFunc(instr.Operands(nil), func(operand *ssa.Value) bool {
		_, isVariable := (*operand).(*ssa.Global)
		return isVariable
	})
}

// writtenBy returns the pointer, the slice or the map through which an instruction may write, or nil.
func writtenBy(instr ssa.Instruction) ssa.Value {
	switch in := instr.(type) {
	case *ssa.Store:
		return in.Addr
	case *ssa.MapUpdate:
		return in.Map
	case ssa.CallInstruction:
		call := in.Common()
		builtin, ok := call.Value.(*ssa.Builtin)
		if ok && slices.Contains([]string{"append", "clear", "copy", "delete"}, builtin.Name()) {
			return call.Args[0]
		}
	}
	return nil
}

// allocatorOf returns the function that has allocated what a pointer, a slice or a map refers to, or nil.
func allocatorOf(v ssa.Value) *ssa.Function {
	switch v := captured(v).(type) {
	case *ssa.Alloc, *ssa.MakeSlice, *ssa.MakeMap:
		return v.Parent()
	case *ssa.FieldAddr:
		return allocatorOf(v.X)
	case *ssa.IndexAddr:
		return allocatorOf(v.X)
	case *ssa.Slice:
		return allocatorOf(v.X)
	}
	return nil
}
