package program

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
)

// Catches reports whether fn defers a call that may recover from a panic.
func (p *Index) Catches(fn *ssa.Function) bool {
	return p.catchers.Get(fn, func() bool {
		return slices.ContainsFunc(code.DefersOf(fn), func(d *ssa.Defer) bool { return p.mayRecover(d.Common()) })
	})
}

// mayRecover reports whether the callee may itself call recover, which is the only way in which that works.
func (p *Index) mayRecover(c *ssa.CallCommon) bool {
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
	return slices.ContainsFunc(p.FuncValues(c.Signature()), func(v FuncValue) bool {
		return v.Literal != nil && callsRecover(v.Literal) || v.Named != nil && p.recovers(v.Named)
	})
}

// recovers reports whether fn calls recover or, for the method of an interface, whether any of its name does.
func (p *Index) recovers(fn *types.Func) bool {
	if recv := fn.Signature().Recv(); recv == nil || !types.IsInterface(recv.Type()) {
		pkg := p.ByTypes[fn.Pkg()]
		return pkg != nil && slices.Contains(p.DeclarationsOf(pkg).recoverers, fn.Origin())
	}
	return slices.ContainsFunc(p.Packages, func(pkg *packages.Package) bool {
		return slices.ContainsFunc(p.DeclarationsOf(pkg).recoverers, func(m *types.Func) bool {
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

// EndsGoroutine reports whether fn may call runtime.Goexit, among the functions that are not followed.
func EndsGoroutine(fn *types.Func) bool {
	return fn.Pkg() != nil && (fn.Pkg().Path() == "testing" || fn.Pkg().Path() == "runtime" && fn.Name() == "Goexit")
}

// usesGoexit reports whether any code outside the standard library mentions a function that ends a goroutine.
func (p *Index) usesGoexit() bool {
	for _, pkg := range p.Packages {
		if p.Standard(pkg.Types) || pkg.Imports["runtime"] == nil && pkg.Imports["testing"] == nil {
			continue
		}
		for _, obj := range pkg.TypesInfo.Uses {
			if fn, ok := obj.(*types.Func); ok && EndsGoroutine(fn) {
				return true
			}
		}
	}
	return false
}
