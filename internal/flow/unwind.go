package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
)

// A panic skips every wait that is not deferred, and strands the goroutines that it was for.
// If the panic reaches Python, the run time sees to their arguments. If anything
// stops it on the way, nobody learns of it, and so the arguments count as kept. The same
// goes for runtime.Goexit in a goroutine that the call started, since the others carry on.

const skippedWait = "used by a goroutine whose wait is skipped if a panic is recovered"

// catches reports whether fn defers a call that may recover from a panic.
func (p *Program) catches(fn *ssa.Function) bool {
	catches, known := p.catchers[fn]
	if !known {
		catches = slices.ContainsFunc(defersOf(fn), func(d *ssa.Defer) bool { return p.mayRecover(d.Common()) })
		p.catchers[fn] = catches
	}
	return catches
}

// defersOf returns the defer statements of fn, with those in the bodies of its ranges over funcs.
func defersOf(fn *ssa.Function) (all []*ssa.Defer) {
	for _, b := range fn.Blocks {
		for _, instr := range b.Instrs {
			if d, ok := instr.(*ssa.Defer); ok {
				all = append(all, d)
			}
		}
	}
	for _, inner := range fn.AnonFuncs {
		if isRangeBody(inner) {
			all = append(all, defersOf(inner)...)
		}
	}
	return all
}

// defersAcross reports whether the body of a range over a func, fn itself or one in it, defers a call.
// go/ssa makes a function of the body, but the call waits for the function around it. Nothing is
// then known of the order of events in either.
func defersAcross(fn *ssa.Function) bool {
	return slices.ContainsFunc(defersOf(fn), func(d *ssa.Defer) bool { return isRangeBody(d.Parent()) })
}

func isRangeBody(fn *ssa.Function) bool {
	_, ok := fn.Syntax().(*ast.RangeStmt)
	return ok
}

// mayRecover reports whether the callee may itself call recover, which is the only way in which that works.
func (p *Program) mayRecover(c *ssa.CallCommon) bool {
	if c.IsInvoke() {
		return p.recovers(c.Method)
	}
	if _, ok := c.Value.(*ssa.Builtin); ok {
		return false
	}
	if fn := c.StaticCallee(); fn != nil {
		if named, ok := fn.Object().(*types.Func); ok {
			return p.recovers(named)
		}
		return fn.Syntax() == nil || callsRecover(fn.Syntax())
	}
	return slices.ContainsFunc(p.funcValues(c.Signature()), func(v funcValue) bool {
		return v.literal != nil && callsRecover(v.literal) || v.named != nil && p.recovers(v.named)
	})
}

// recovers reports whether fn calls recover or, for the method of an interface, whether any of its name does.
func (p *Program) recovers(fn *types.Func) bool {
	if recv := fn.Signature().Recv(); recv == nil || !types.IsInterface(recv.Type()) {
		pkg := p.byTypes[fn.Pkg()]
		return pkg != nil && slices.Contains(p.declarationsOf(pkg).recoverers, fn.Origin())
	}
	return slices.ContainsFunc(p.packages, func(pkg *packages.Package) bool {
		return slices.ContainsFunc(p.declarationsOf(pkg).recoverers, func(m *types.Func) bool {
			return m.Id() == fn.Id() && m.Signature().Recv() != nil
		})
	})
}

// callsRecover reports whether a function calls recover, other than in the literals inside it.
func callsRecover(fn ast.Node) (found bool) {
	ast.Inspect(fn, func(node ast.Node) bool {
		if name, ok := node.(*ast.Ident); ok && name.Name == "recover" {
			found = true
		}
		_, isLiteral := node.(*ast.FuncLit)
		return !found && (node == fn || !isLiteral)
	})
	return found
}

// endsGoroutine reports whether fn may call runtime.Goexit, among the functions that are not followed.
func endsGoroutine(fn *types.Func) bool {
	return fn.Pkg() != nil && (fn.Pkg().Path() == "testing" || fn.Pkg().Path() == "runtime" && fn.Name() == "Goexit")
}

// usesGoexit reports whether any code outside the standard library mentions a function that ends a goroutine.
func (p *Program) usesGoexit() bool {
	for _, pkg := range p.packages {
		if p.standard(pkg.Types) || pkg.Imports["runtime"] == nil && pkg.Imports["testing"] == nil {
			continue
		}
		for _, obj := range pkg.TypesInfo.Uses {
			if fn, ok := obj.(*types.Func); ok && endsGoroutine(fn) {
				return true
			}
		}
	}
	return false
}

// mayPanic reports whether instr may panic. The way to the object waitedOn is taken not to be nil.
func (s *schedule) mayPanic(instr ssa.Instruction, waitedOn objID) bool {
	mayBeNil := func(addr ssa.Value) bool {
		switch addr.(type) {
		case *ssa.Alloc, *ssa.FreeVar, *ssa.Global, *ssa.FieldAddr, *ssa.IndexAddr:
			return false
		}
		return !slices.Equal(s.values[addr].objects(), pointerTo(waitedOn))
	}
	switch in := instr.(type) {
	case *ssa.Alloc, *ssa.Phi, *ssa.If, *ssa.Jump, *ssa.Return, *ssa.RunDefers, *ssa.MakeClosure, *ssa.MakeInterface,
		*ssa.Extract, *ssa.Field, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.Convert, *ssa.Range, *ssa.Next:
		return false
	case *ssa.Call:
		return !neverPanics(in)
	case ssa.CallInstruction:
		return in.Common().IsInvoke()
	case *ssa.Store:
		return mayBeNil(in.Addr)
	case *ssa.FieldAddr:
		return mayBeNil(in.X)
	case *ssa.UnOp:
		return in.Op == token.MUL && mayBeNil(in.X)
	case *ssa.IndexAddr: // with the next, as for the arguments of a variadic call
		_, constant := in.Index.(*ssa.Const)
		return !constant || !isAlloc(in.X)
	case *ssa.Slice:
		return in.Low != nil || in.High != nil || !isAlloc(in.X)
	case *ssa.BinOp:
		_, constant := in.Y.(*ssa.Const)
		_, basic := in.X.Type().Underlying().(*types.Basic)
		return !constant && (!basic || slices.Contains([]token.Token{token.QUO, token.REM, token.SHL, token.SHR}, in.Op))
	}
	return true
}

func isAlloc(v ssa.Value) bool {
	_, ok := v.(*ssa.Alloc)
	return ok
}

// calmFunctions are those that usually stand between a goroutine's start and the wait for it, and do not panic.
var calmFunctions = []string{
	"len", "cap", "append", "copy", "min", "max", "recover", "errors.New", "fmt.Errorf", "fmt.Sprint", "fmt.Sprintf",
	"(*sync.WaitGroup).Add", "(*sync.WaitGroup).Go", "(*sync.WaitGroup).Wait",
}

func neverPanics(call *ssa.Call) bool {
	name := builtinName(call)
	if fn := call.Call.StaticCallee(); fn != nil {
		name = fn.String()
	}
	return slices.Contains(calmFunctions, name)
}
