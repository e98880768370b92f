package program

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// maxNilDepth is how many calls and variables these questions look through.
const maxNilDepth = 5

// readable returns the code of a declared function, or nil.
func (p *Index) readable(fn *ssa.Function) (readable *ssa.Function) {
	defer func() {
		if r := recover(); r != nil { // its package cannot be built
			p.NoteFault(r)
		}
	}()
	if fn != nil && fn.Origin() != nil {
		fn = fn.Origin()
	}
	if fn != nil && p.BodyOf(fn) == InGo {
		return fn
	}
	return nil
}

// ExpectsNil reports whether a function compares parameter i with nil, other than to panic or fail. It may leave that
// to one of its module's that it passes the parameter on to.
func (p *Index) ExpectsNil(obj *types.Func, i int) bool {
	fn := p.readable(p.SSA.FuncValue(obj.Origin()))
	return fn != nil && p.compared(fn.Params[len(fn.Params)-obj.Signature().Params().Len()+i], maxNilDepth)
}

func (p *Index) compared(v ssa.Value, depth int) bool {
	return depth > 0 && slices.ContainsFunc(*v.Referrers(), func(use ssa.Instruction) bool {
		switch in := use.(type) {
		case *ssa.BinOp:
			return (isNil(in.X) || isNil(in.Y)) && !refusesNil(in)
		case *ssa.Store: // into a variable that a closure captures
			variable, ok := in.Addr.(*ssa.Alloc)
			return ok && in.Val == v && p.loadCompared(variable, depth-1)
		case *ssa.Call:
			callee := in.Call.StaticCallee()
			if callee == nil || callee.Object() == nil || !p.Own(callee.Object().Pkg()) {
				return false
			}
			callee = p.readable(callee)
			return callee != nil && p.compared(callee.Params[max(slices.Index(in.Call.Args, v), 0)], depth-1)
		}
		return false
	})
}

func (p *Index) loadCompared(variable ssa.Value, depth int) bool {
	return slices.ContainsFunc(*variable.Referrers(), func(use ssa.Instruction) bool {
		switch in := use.(type) {
		case *ssa.UnOp:
			return p.compared(in, depth)
		case *ssa.MakeClosure:
			return p.loadCompared(in.Fn.(*ssa.Function).FreeVars[slices.Index(in.Bindings, variable)], depth)
		}
		return false
	})
}

func isNil(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && c.IsNil()
}

// refusesNil reports whether a comparison with nil leads straight to a panic or an error if it holds.
func refusesNil(comparison *ssa.BinOp) bool {
	block := comparison.Block()
	branch, ok := block.Instrs[len(block.Instrs)-1].(*ssa.If)
	if !ok || branch.Cond != comparison {
		return false
	}
	next := block.Succs[0]
	if comparison.Op == token.NEQ {
		next = block.Succs[1]
	}
	switch last := next.Instrs[len(next.Instrs)-1].(type) {
	case *ssa.Panic:
		return true
	case *ssa.Return:
		return fails(last)
	}
	return false
}

// fails reports whether a return has an error that was made, or looked at, for the purpose.
func fails(ret *ssa.Return) bool {
	if len(ret.Results) == 0 {
		return false
	}
	err := ret.Results[len(ret.Results)-1]
	if !gotypes.IsError(err.Type()) || isNil(err) {
		return false
	}
	first, forwarded := ret.Results[0].(*ssa.Extract)
	last, _ := err.(*ssa.Extract)
	return !forwarded || last == nil || first.Tuple != last.Tuple
}

// MayReturnNil reports whether result i of a function may be nil when its error is.
func (p *Index) MayReturnNil(obj *types.Func, i int) bool {
	return p.returnsNil(p.SSA.FuncValue(obj.Origin()), i, maxNilDepth)
}

func (p *Index) returnsNil(fn *ssa.Function, i, depth int) bool {
	fn = p.readable(fn)
	if fn == nil {
		return true
	}
	return slices.ContainsFunc(fn.Blocks, func(b *ssa.BasicBlock) bool {
		ret, ok := b.Instrs[len(b.Instrs)-1].(*ssa.Return)
		return ok && b != fn.Recover && !fails(ret) && p.mayBeNil(ret.Results[i], depth-1)
	})
}

func (p *Index) mayBeNil(v ssa.Value, depth int) bool {
	if _, isStruct := v.Type().Underlying().(*types.Struct); isStruct || depth == 0 {
		return !isStruct
	}
	switch v := v.(type) {
	case *ssa.Alloc, *ssa.MakeClosure, *ssa.Function, *ssa.FieldAddr, *ssa.IndexAddr, *ssa.Global, *ssa.MakeChan:
		return false
	case *ssa.Parameter:
		return v.Parent().Signature.Recv() == nil || v != v.Parent().Params[0]
	case *ssa.MakeInterface:
		_, isPointer := v.X.Type().Underlying().(*types.Pointer)
		return isPointer && p.mayBeNil(v.X, depth)
	case *ssa.ChangeType:
		return p.mayBeNil(v.X, depth)
	case *ssa.Phi:
		return slices.ContainsFunc(v.Edges, func(edge ssa.Value) bool { return p.mayBeNil(edge, depth-1) })
	case *ssa.Call:
		return p.returnsNil(v.Call.StaticCallee(), 0, depth)
	case *ssa.Extract:
		call, ok := v.Tuple.(*ssa.Call)
		return !ok || p.returnsNil(call.Call.StaticCallee(), v.Index, depth)
	}
	return true
}
