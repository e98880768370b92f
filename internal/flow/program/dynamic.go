package program

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/memo"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// This file finds the candidates for a dynamic call: everything of its type that the program can make.

type dynamicIndex struct {
	scanned      memo.Table[*packages.Package, *declarations]
	implementers memo.Table[implementersKey, []*ssa.Function]
	byMethod     func() map[string][]*packages.Package
	funcs        memo.Table[int, []FuncValue] // by typeID of the signature
}

type implementersKey struct {
	iface  int
	method string
	pkg    *packages.Package
}

// declarations are the things in one package that a dynamic call could reach.
type declarations struct {
	Types      []types.Type
	funcs      []FuncValue
	recoverers []*types.Func // the declared functions that call recover
}

// A FuncValue is a place where the source uses a function other than by calling it.
type FuncValue struct {
	sig       *types.Signature
	Pkg       *packages.Package
	Literal   *ast.FuncLit
	enclosing *types.Func // around literal; nil in a variable's initialiser
	Named     *types.Func // if it is not a literal
	Bound     bool        // x.M, as opposed to F or T.M
}

// Declaring returns the packages in which some type has a method of that name.
func (p *Index) Declaring(method string) []*packages.Package { return p.dynamic.byMethod()[method] }

func (p *Index) findDeclaring() map[string][]*packages.Package {
	byMethod := map[string][]*packages.Package{}
	for _, pkg := range p.Packages {
		for _, t := range p.DeclarationsOf(pkg).Types {
			for sel := range types.NewMethodSet(types.NewPointer(t)).Methods() {
				if known := byMethod[sel.Obj().Name()]; len(known) == 0 || known[len(known)-1] != pkg {
					byMethod[sel.Obj().Name()] = append(known, pkg)
				}
			}
		}
	}
	return byMethod
}

// Implementers returns the given method of each type in pkg that implements iface.
func (p *Index) Implementers(pkg *packages.Package, iface types.Type, method *types.Func) []*ssa.Function {
	return p.dynamic.implementers.Get(implementersKey{p.TypeID(iface), method.Id(), pkg}, func() (fns []*ssa.Function) {
		for _, t := range p.DeclarationsOf(pkg).Types {
			ptr := types.NewPointer(t)
			obj, _, _ := types.LookupFieldOrMethod(ptr, false, method.Pkg(), method.Name())
			found, ok := obj.(*types.Func)
			switch {
			case !ok || !mayMatch(found.Signature(), method.Signature()):
			case gotypes.Open(t):
				// Its instances are not all known, so the generic code stands for them.
				// An embedded interface leads to types that are candidates themselves.
				if fn := p.SSA.FuncValue(found.Origin()); fn != nil {
					fns = append(fns, fn)
				}
			case p.Satisfies(ptr, iface):
				fns = append(fns, p.MethodOf(ptr, method))
			}
		}
		return fns
	})
}

// FunctionOf returns the code of v. It returns nil for an interface's method, and for a literal that go/ssa found
// unreachable.
func (p *Index) FunctionOf(v FuncValue) *ssa.Function {
	if v.Literal == nil {
		return p.SSA.FuncValue(v.Named.Origin())
	}
	pkg := p.SSA.Package(v.Pkg.Types)
	p.build(pkg)
	queue := []*ssa.Function{pkg.Func("init")}
	if v.enclosing != nil {
		queue[0] = p.SSA.FuncValue(v.enclosing)
	}
	for ; len(queue) > 0; queue = append(queue[1:], queue[0].AnonFuncs...) {
		if queue[0].Syntax() == v.Literal {
			return queue[0]
		}
	}
	return nil
}

// FuncValues returns what a func value of this signature may be.
func (p *Index) FuncValues(sig *types.Signature) []FuncValue {
	return p.dynamic.funcs.Get(p.TypeID(sig), func() (found []FuncValue) {
		for _, pkg := range p.Packages {
			for _, v := range p.DeclarationsOf(pkg).funcs {
				repeated := func(w FuncValue) bool {
					return w.Literal == v.Literal && w.Named == v.Named && w.Bound == v.Bound
				}
				if mayMatch(v.sig, sig) && !slices.ContainsFunc(found, repeated) {
					found = append(found, v)
				}
			}
		}
		return found
	})
}

// mayMatch reports whether two signatures are the same for some type arguments.
func mayMatch(a, b *types.Signature) bool {
	same := func(x, y *types.Tuple) bool {
		for i := range x.Len() {
			if !mayEqual(x.At(i).Type(), y.At(i).Type()) {
				return false
			}
		}
		return true
	}
	return a.Params().Len() == b.Params().Len() && a.Results().Len() == b.Results().Len() &&
		same(a.Params(), b.Params()) && same(a.Results(), b.Results())
}

func mayEqual(a, b types.Type) bool {
	a = types.Unalias(a)
	b = types.Unalias(b)
	_, aParam := a.(*types.TypeParam)
	_, bParam := b.(*types.TypeParam)
	if aParam || bParam {
		return true
	}
	if !gotypes.Open(a) && !gotypes.Open(b) {
		return types.Identical(a, b)
	}
	switch a := a.(type) {
	case *types.Named:
		b, ok := b.(*types.Named)
		return ok && a.Origin() == b.Origin()
	case *types.Slice:
		b, ok := b.(*types.Slice)
		return ok && mayEqual(a.Elem(), b.Elem())
	}
	return true
}

// DeclarationsOf scans the syntax of pkg, which need not be built for that.
func (p *Index) DeclarationsOf(pkg *packages.Package) *declarations {
	return p.dynamic.scanned.Get(pkg, func() *declarations {
		d := new(declarations)
		for _, file := range pkg.Syntax {
			for _, decl := range file.Decls {
				d.scan(pkg, decl)
			}
		}
		if !p.Followed(pkg) {
			d.funcs = nil
		}
		return d
	})
}

func (d *declarations) scan(pkg *packages.Package, decl ast.Decl) {
	info := pkg.TypesInfo
	var enclosing *types.Func
	if fn, ok := decl.(*ast.FuncDecl); ok {
		enclosing, _ = info.Defs[fn.Name].(*types.Func)
		if enclosing != nil && callsRecover(fn) {
			d.recoverers = append(d.recoverers, enclosing)
		}
	}
	// Parents come first, and mark the children that are not values or types in their own right.
	covered := map[ast.Node]bool{}
	use := func(expr ast.Expr, name *ast.Ident, bound bool) {
		named, isFunc := info.Uses[name].(*types.Func)
		if !isFunc || covered[expr] {
			return
		}
		if sig, ok := info.TypeOf(expr).(*types.Signature); ok {
			d.funcs = append(d.funcs, FuncValue{sig: sig, Pkg: pkg, Named: named, Bound: bound})
		}
	}
	ast.Inspect(decl, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.CallExpr:
			covered[calledExpr(n)] = true
		case *ast.TypeSpec:
			if obj := info.Defs[n.Name]; obj != nil && !n.Assign.IsValid() && !types.IsInterface(obj.Type()) {
				d.Types = append(d.Types, obj.Type())
				covered[n.Type] = true
			}
		case *ast.StructType:
			embeds := slices.ContainsFunc(n.Fields.List, func(f *ast.Field) bool { return f.Names == nil })
			if t := info.TypeOf(n); embeds && !covered[n] && t != nil {
				d.Types = append(d.Types, t)
			}
		case *ast.FuncLit:
			if sig, ok := info.TypeOf(n).(*types.Signature); ok && !covered[n] {
				d.funcs = append(d.funcs, FuncValue{sig: sig, Pkg: pkg, Literal: n, enclosing: enclosing})
			}
		case *ast.SelectorExpr:
			sel := info.Selections[n]
			use(n, n.Sel, sel != nil && sel.Kind() == types.MethodVal)
			covered[n.Sel] = true
		case *ast.Ident:
			use(n, n, false)
		}
		return true
	})
}

// calledExpr returns the function of a call, without parentheses or type arguments.
func calledExpr(call *ast.CallExpr) ast.Expr {
	switch fun := ast.Unparen(call.Fun).(type) {
	case *ast.IndexExpr:
		return fun.X
	case *ast.IndexListExpr:
		return fun.X
	default:
		return fun
	}
}

// UsersMethods returns the given method of each type outside the standard library that implements iface.
func (p *Index) UsersMethods(iface types.Type, method *types.Func) (fns []*ssa.Function) {
	for _, pkg := range p.Packages {
		if !p.Standard(pkg.Types) {
			fns = append(fns, p.Implementers(pkg, iface, method)...)
		}
	}
	return fns
}
