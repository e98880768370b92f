package flow

import (
	"go/ast"
	"go/types"
	"iter"
	"slices"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
)

// An interface or func value loaded from shared memory could be anything of
// its type that the program can make. This file finds those candidates.

type dynamicIndex struct {
	scanned      map[*packages.Package]*declarations
	implementers map[implementersKey][]*ssa.Function
	byMethod     map[string][]*packages.Package
	funcs        map[int][]funcValue // by typeID of the signature
	callables    []*types.Signature
}

type implementersKey struct {
	iface  int
	method string
	pkg    *packages.Package
}

// declarations are the things in one package that a dynamic call could reach.
type declarations struct {
	types      []types.Type
	funcs      []funcValue
	recoverers []*types.Func // the declared functions that call recover
}

// A funcValue is a place where the source uses a function other than by calling it.
type funcValue struct {
	sig       *types.Signature
	pkg       *packages.Package
	literal   *ast.FuncLit
	enclosing *types.Func // around literal; nil in a variable's initialiser
	named     *types.Func // if it is not a literal
	bound     bool        // x.M, as opposed to F or T.M
}

// callAnyMethod calls a method of an interface value that is in shared memory.
func (f *frame) callAnyMethod(c *call, recv value) value {
	args := append([]value{recv}, c.args...)
	inert := f.inert(c.args...)
	if f.mode == sharing {
		inert = !f.shares(args...) || isError(c.iface)
	}
	documented := interfaceContract(c.method)
	if inert && !isNamed(c.iface, "context", "Context") && !isError(c.iface) {
		f.passOver(c)
		f.unseen(c, 0)
	} else if documented != nil {
		f.unseen(c, byMethods)
	}
	// With nothing of ours to keep, only package variables are at stake.
	matters := func(pkg *packages.Package) bool {
		return !inert || f.own(pkg.Types) || len(recv.globalPart()) > 0 && pkg.Types == c.method.Pkg()
	}
	result := f.unknownResults(c.sig)
	callAll := func(iface types.Type, method *types.Func) {
		for _, pkg := range f.declaring(method.Name()) {
			if !matters(pkg) || documented != nil && f.standard(pkg.Types) {
				continue
			}
			for _, fn := range f.implementers(pkg, iface, method) {
				padded := append(slices.Clip(args), nil)[:len(inputsOf(fn.Signature))] // for an offset
				result = result.union(f.callFunction(c, fn, padded, nil))
			}
		}
	}
	callAll(c.iface, c.method)
	inStandard := func(pkg *packages.Package) bool {
		return f.standard(pkg.Types) && len(f.implementers(pkg, c.iface, c.method)) > 0
	}
	if documented != nil && (inert || slices.ContainsFunc(f.declaring(c.method.Name()), inStandard)) {
		result = result.union(f.honour(c, documented, nil, args))
		for _, name := range relays[c.method.Name()] {
			if stream := f.lookupType("io", name); stream != nil {
				callAll(stream, stream.Underlying().(*types.Interface).Method(0))
			}
		}
	}
	return result
}

// passOver stands in for the callees of c, which are not worth reading since its arguments are inert.
func (f *frame) passOver(c *call) {
	f.sharedNumbers = anyNumber
	f.mayWrite(f.reach(c.args...), "passed to a func or an interface that may change it", c.site)
}

// declaring returns the packages in which some type has a method of that name.
func (p *Program) declaring(method string) []*packages.Package {
	if p.dynamic.byMethod == nil {
		p.dynamic.byMethod = map[string][]*packages.Package{}
		for _, pkg := range p.packages {
			for _, t := range p.declarationsOf(pkg).types {
				for sel := range types.NewMethodSet(types.NewPointer(t)).Methods() {
					if known := p.dynamic.byMethod[sel.Obj().Name()]; len(known) == 0 || known[len(known)-1] != pkg {
						p.dynamic.byMethod[sel.Obj().Name()] = append(known, pkg)
					}
				}
			}
		}
	}
	return p.dynamic.byMethod[method]
}

// implementers returns the given method of each type in pkg that implements iface.
func (p *Program) implementers(pkg *packages.Package, iface types.Type, method *types.Func) []*ssa.Function {
	key := implementersKey{p.typeID(iface), method.Id(), pkg}
	fns, known := p.dynamic.implementers[key]
	if known {
		return fns
	}
	for _, t := range p.declarationsOf(pkg).types {
		ptr := types.NewPointer(t)
		obj, _, _ := types.LookupFieldOrMethod(ptr, false, method.Pkg(), method.Name())
		found, ok := obj.(*types.Func)
		switch {
		case !ok || !mayMatch(found.Signature(), method.Signature()):
		case open(t):
			// Its instances are not all known, so the generic code stands for them.
			// An embedded interface leads to types that are candidates themselves.
			if fn := p.ssa.FuncValue(found.Origin()); fn != nil {
				fns = append(fns, fn)
			}
		case p.satisfies(ptr, iface):
			fns = append(fns, p.methodOf(ptr, method))
		}
	}
	if p.dynamic.implementers == nil {
		p.dynamic.implementers = map[implementersKey][]*ssa.Function{}
	}
	p.dynamic.implementers[key] = fns
	return fns
}

// callAnyFunc calls a func value that is in shared memory.
func (f *frame) callAnyFunc(c *call) value {
	result := f.unknownResults(c.sig)
	if f.mode == freshness && f.acceptsCallable(c.sig) {
		f.handouts = append(f.handouts, handout{c.site, outside, c.sig, c.args, f.disordered})
	}
	if f.mode == sharing {
		return f.shareAnyFunc(c)
	}
	if f.inert(c.args...) {
		f.passOver(c)
		// Only a func of the user's can end its goroutine.
		c.trace.exits = c.trace.exits || f.goexit() && slices.ContainsFunc(f.funcValues(c.sig), func(v funcValue) bool { return !f.standard(v.pkg.Types) })
		for i, arg := range c.args {
			if t := c.sig.Params().At(i).Type(); elemOf(t) != t && slices.ContainsFunc(arg, f.lasts) {
				f.edits = f.edits.with(anyBuffer, f.contentsEdit(t))
			}
		}
		return result
	}
	candidates, python := f.funcValues(c.sig), f.acceptsCallable(c.sig)
	if python {
		f.callPython(c)
	} else if len(candidates) == 0 {
		return f.unresolved(c, c.args)
	}
	for _, candidate := range candidates {
		result = result.union(f.callCandidate(c, candidate, unknown))
	}
	// The iterators of packages that are not followed are no candidates, but they call back too.
	f.callFuncArgs(c, unknown)
	return result
}

// shareAnyFunc is callAnyFunc for the sharing analysis. What a func has captured is part of the root that holds it.
func (f *frame) shareAnyFunc(c *call) value {
	result, atStake := f.unknownResults(c.sig), f.shares(c.args...)
	for _, candidate := range f.funcValues(c.sig) {
		if pkg := candidate.pkg.Types; f.own(pkg) || atStake || f.shares(c.target) && !f.standard(pkg) {
			result = result.union(f.callCandidate(c, candidate, c.target.sharedPart().smeared()))
		}
	}
	f.callFuncArgs(c, c.target.sharedPart().smeared())
	return result
}

func (f *frame) callCandidate(c *call, v funcValue, captured value) value {
	if v.literal != nil {
		if fn := f.literalFunction(v); fn != nil {
			return f.callFunction(c, fn, c.args, captured)
		}
		return nil // in code that go/ssa found unreachable
	}
	args := c.args
	if v.bound {
		args = append([]value{captured}, args...)
	}
	recv := v.named.Signature().Recv()
	if recv != nil && types.IsInterface(recv.Type()) && v.bound {
		return f.callBack(c, call{sig: c.sig, method: v.named, iface: recv.Type(), target: captured, args: c.args})
	}
	// T.M may go through embedded fields or a pointer, and so shift its receiver.
	if fn := f.ssa.FuncValue(v.named.Origin()); fn != nil && (recv == nil || v.bound) {
		return f.callFunction(c, fn, args, nil)
	}
	return f.unresolved(c, args)
}

func (p *Program) literalFunction(v funcValue) *ssa.Function {
	pkg := p.ssa.Package(v.pkg.Types)
	p.build(pkg)
	queue := []*ssa.Function{pkg.Func("init")}
	if v.enclosing != nil {
		queue[0] = p.ssa.FuncValue(v.enclosing)
	}
	for ; len(queue) > 0; queue = append(queue[1:], queue[0].AnonFuncs...) {
		if queue[0].Syntax() == v.literal {
			return queue[0]
		}
	}
	return nil
}

func (p *Program) funcValues(sig *types.Signature) []funcValue {
	id := p.typeID(sig)
	found, known := p.dynamic.funcs[id]
	if known {
		return found
	}
	for _, pkg := range p.packages {
		for _, v := range p.declarationsOf(pkg).funcs {
			repeated := func(w funcValue) bool { return w.literal == v.literal && w.named == v.named && w.bound == v.bound }
			if mayMatch(v.sig, sig) && !slices.ContainsFunc(found, repeated) {
				found = append(found, v)
			}
		}
	}
	if p.dynamic.funcs == nil {
		p.dynamic.funcs = map[int][]funcValue{}
	}
	p.dynamic.funcs[id] = found
	return found
}

// acceptsCallable reports whether Python can hand the package a func of this signature.
func (p *Program) acceptsCallable(sig *types.Signature) bool {
	if p.dynamic.callables == nil {
		p.dynamic.callables = p.callableTypes()
	}
	return slices.ContainsFunc(p.dynamic.callables, func(accepted *types.Signature) bool { return mayMatch(accepted, sig) })
}

// callableTypes returns the func types that the package's exported names lead to, through
// parameters, results, elements, and exported fields and methods, whichever package declares those.
func (p *Program) callableTypes() []*types.Signature {
	found, seen := []*types.Signature{}, map[int]bool{}
	var visit func(t types.Type)
	visitSignature := func(sig *types.Signature) {
		for _, v := range slices.AppendSeq(slices.Collect(sig.Params().Variables()), sig.Results().Variables()) {
			visit(v.Type())
		}
	}
	visitMethods := func(methods iter.Seq[*types.Func]) {
		for method := range methods {
			if method.Exported() {
				visitSignature(method.Signature())
			}
		}
	}
	visit = func(t types.Type) {
		if seen[p.typeID(t)] {
			return
		}
		seen[p.typeID(t)] = true
		if named, ok := types.Unalias(t).(*types.Named); ok {
			if named.TypeParams().Len() > named.TypeArgs().Len() {
				return // a generic type is not bound
			}
			visitMethods(named.Methods())
		}
		switch u := t.Underlying().(type) {
		case *types.Signature:
			if !isIterator(u) { // Python receives those, and cannot pass one
				found = append(found, u)
			}
			visitSignature(u)
		case *types.Interface:
			visitMethods(u.Methods())
		case *types.Struct:
			for v := range u.Fields() {
				if v.Exported() || v.Embedded() {
					visit(v.Type())
				}
			}
		default:
			for _, part := range partsOf(t) {
				visit(part)
			}
		}
	}
	for _, name := range p.root.Types.Scope().Names() {
		obj := p.root.Types.Scope().Lookup(name)
		if fn, ok := obj.(*types.Func); ok && obj.Exported() {
			visitSignature(fn.Signature())
		} else if obj.Exported() {
			visit(obj.Type())
		}
	}
	return found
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
	a, b = types.Unalias(a), types.Unalias(b)
	_, aParam := a.(*types.TypeParam)
	_, bParam := b.(*types.TypeParam)
	if aParam || bParam {
		return true
	}
	if !open(a) && !open(b) {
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

func (p *Program) declarationsOf(pkg *packages.Package) *declarations {
	d := p.dynamic.scanned[pkg]
	if d != nil {
		return d
	}
	d = new(declarations)
	for _, file := range pkg.Syntax {
		for _, decl := range file.Decls {
			d.scan(pkg, decl)
		}
	}
	if !p.followed(pkg) {
		d.funcs = nil
	}
	if p.dynamic.scanned == nil {
		p.dynamic.scanned = map[*packages.Package]*declarations{}
	}
	p.dynamic.scanned[pkg] = d
	return d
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
			d.funcs = append(d.funcs, funcValue{sig: sig, pkg: pkg, named: named, bound: bound})
		}
	}
	ast.Inspect(decl, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.CallExpr:
			covered[calledExpr(n)] = true
		case *ast.TypeSpec:
			if obj := info.Defs[n.Name]; obj != nil && !n.Assign.IsValid() && !types.IsInterface(obj.Type()) {
				d.types, covered[n.Type] = append(d.types, obj.Type()), true
			}
		case *ast.StructType:
			embeds := slices.ContainsFunc(n.Fields.List, func(f *ast.Field) bool { return f.Names == nil })
			if t := info.TypeOf(n); embeds && !covered[n] && t != nil {
				d.types = append(d.types, t)
			}
		case *ast.FuncLit:
			if sig, ok := info.TypeOf(n).(*types.Signature); ok && !covered[n] {
				d.funcs = append(d.funcs, funcValue{sig: sig, pkg: pkg, literal: n, enclosing: enclosing})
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
