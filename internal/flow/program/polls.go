package program

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// MayPoll reports whether the channel that is parameter i of a function may be received from without waiting, by a
// select that has a default. Where the channel cannot be followed, any such select on a channel of its type counts.
func (p *Index) MayPoll(obj *types.Func, i int) bool {
	params := obj.Signature().Params()
	walk := channelWalk{Index: p, seen: map[ssa.Value]bool{}}
	if fn := p.readable(p.SSA.FuncValue(obj.Origin())); fn != nil {
		walk.follow(fn.Params[len(fn.Params)-params.Len()+i])
	} else {
		walk.lost = true
	}
	return walk.polled || walk.lost && p.pollsAny(params.At(i).Type())
}

// A channelWalk follows a channel through variables, closures and static calls.
type channelWalk struct {
	*Index
	seen         map[ssa.Value]bool
	polled, lost bool
}

// follow visits the uses of v, which is the channel or the address of a variable that holds it.
func (w *channelWalk) follow(v ssa.Value) {
	if w.seen[v] {
		return
	}
	w.seen[v] = true
	for _, use := range *v.Referrers() {
		switch in := use.(type) {
		case *ssa.BinOp, *ssa.DebugRef:
		case *ssa.Phi, *ssa.ChangeType:
			w.follow(in.(ssa.Value))
		case *ssa.UnOp:
			if in.Op != token.ARROW {
				w.follow(in)
			}
		case *ssa.Select:
			w.polled = w.polled || !in.Blocking
			w.lost = w.lost || slices.ContainsFunc(in.States, func(s *ssa.SelectState) bool { return s.Send == v })
		case *ssa.Store:
			if variable, isLocal := in.Addr.(*ssa.Alloc); isLocal {
				w.follow(variable)
			} else if in.Val == v {
				w.lost = true
			}
		case *ssa.MakeClosure:
			w.followInto(v, in.Bindings, func(i int) ssa.Value { return in.Fn.(*ssa.Function).FreeVars[i] })
		case ssa.CallInstruction:
			w.followCall(v, in.Common())
		default:
			w.lost = true
		}
	}
}

func (w *channelWalk) followCall(v ssa.Value, call *ssa.CallCommon) {
	if _, isBuiltin := call.Value.(*ssa.Builtin); isBuiltin && gotypes.IsChannel(v.Type()) {
		return
	}
	if callee := w.readable(call.StaticCallee()); callee != nil {
		w.followInto(v, call.Args, func(i int) ssa.Value { return callee.Params[i] })
	} else {
		w.lost = true
	}
}

// followInto follows v to each place that it has among the values given to a function.
func (w *channelWalk) followInto(v ssa.Value, given []ssa.Value, inside func(int) ssa.Value) {
	for i := range given {
		if given[i] == v {
			w.follow(inside(i))
		}
	}
}

// pollsAny reports whether code outside the standard library polls a channel that may be one of type t.
func (p *Index) pollsAny(t types.Type) bool {
	elemOf := func(channel types.Type) types.Type {
		if c, ok := channel.Underlying().(*types.Chan); ok {
			return c.Elem()
		}
		return channel // a type parameter
	}
	wanted := elemOf(t)
	return slices.ContainsFunc(p.polledChannels(), func(channel types.Type) bool {
		return gotypes.Open(wanted) || gotypes.Open(channel) || types.Identical(elemOf(channel), wanted)
	})
}

// findPolledChannels returns the type of each channel that a select with a default receives from.
func (p *Index) findPolledChannels() (found []types.Type) {
	isDefault := func(clause ast.Stmt) bool { return clause.(*ast.CommClause).Comm == nil }
	for _, pkg := range p.Packages {
		if p.Standard(pkg.Types) {
			continue
		}
		for _, file := range pkg.Syntax {
			for node := range ast.Preorder(file) {
				if choice, ok := node.(*ast.SelectStmt); ok && slices.ContainsFunc(choice.Body.List, isDefault) {
					for _, channel := range receivedFrom(choice) {
						found = append(found, pkg.TypesInfo.TypeOf(channel))
					}
				}
			}
		}
	}
	return found
}

func receivedFrom(choice *ast.SelectStmt) (channels []ast.Expr) {
	for _, clause := range choice.Body.List {
		switch comm := clause.(*ast.CommClause).Comm.(type) {
		case *ast.ExprStmt:
			channels = append(channels, ast.Unparen(comm.X).(*ast.UnaryExpr).X)
		case *ast.AssignStmt:
			channels = append(channels, ast.Unparen(comm.Rhs[0]).(*ast.UnaryExpr).X)
		}
	}
	return channels
}
