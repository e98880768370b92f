package flow

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
)

// Assembly cannot be read, but most of it has a twin in Go that a build tag selects instead.
// The twin is analysed in a Program of its own, and what it does becomes the assembly's contract.

// pureTags select the Go versions of functions that also come in assembly.
var pureTags = []string{"noasm", "purego", "math_big_pure_go"}

// pureContract returns the contract that fn has from its twin, or nil. Go code is read as it is
// compiled, except in the standard library, which wraps its assembly and tests that the twins agree.
func (p *Program) pureContract(pkg *packages.Package, fn *ssa.Function) *contract {
	decl, ok := fn.Syntax().(*ast.FuncDecl)
	if !ok || fn.TypeParams().Len() > 0 || !slices.ContainsFunc(pkg.OtherFiles, isAssembly) {
		return nil
	}
	if decl.Body != nil && (!isStandard(pkg) || p.inPureBuild(p.root.Fset.File(decl.Pos()).Name())) {
		return nil
	}
	pure, known := p.pure[pkg]
	if !known {
		pure = p.loadPure(pkg)
		p.pure[pkg] = pure
	}
	if pure == nil {
		return nil
	}
	var k *contract
	if twin := pure.twinOf(fn); twin != nil {
		a := pure.analyses[precise]
		_ = a.attempt(func() { k = a.contractOf(twin) }) // a failure leaves no contract
	}
	return k
}

func (p *Program) inPureBuild(file string) bool {
	target := p.target
	target.BuildTags = slices.Concat(target.BuildTags, pureTags)
	match, err := target.MatchFile(filepath.Split(file))
	return match && err == nil
}

// loadPure checks the pure-Go build of pkg against the packages already loaded. It returns nil if there is none.
func (p *Program) loadPure(pkg *packages.Package) *Program {
	pure := &packages.Package{
		PkgPath: pkg.PkgPath, Module: pkg.Module, Fset: pkg.Fset, Imports: map[string]*packages.Package{}, TypesInfo: newInfo(),
	}
	for _, name := range slices.Concat(pkg.GoFiles, pkg.IgnoredFiles) {
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || !p.inPureBuild(name) {
			continue
		}
		file, err := parser.ParseFile(pkg.Fset, name, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil
		}
		pure.Syntax = append(pure.Syntax, file)
	}
	conf := types.Config{Sizes: pkg.TypesSizes, Importer: importer(func(path string) (*types.Package, error) {
		i := slices.IndexFunc(p.packages, func(known *packages.Package) bool { return known.PkgPath == path })
		if i < 0 {
			return nil, errNotLoaded
		}
		pure.Imports[path] = p.packages[i]
		return p.packages[i].Types, nil
	})}
	var err error
	if pure.Types, err = conf.Check(pkg.PkgPath, pkg.Fset, pure.Syntax, pure.TypesInfo); err != nil {
		return nil
	}
	return newProgram(pure, p.target)
}

var errNotLoaded = errors.New("the ordinary build does not import it")

type importer func(path string) (*types.Package, error)

func (i importer) Import(path string) (*types.Package, error) { return i(path) }

// twinOf returns the function of this Program that is declared like fn, or nil.
func (p *Program) twinOf(fn *ssa.Function) *ssa.Function {
	obj := p.root.Types.Scope().Lookup(fn.Name())
	if recv := fn.Signature.Recv(); recv != nil {
		if obj = p.root.Types.Scope().Lookup(nameOf(recv.Type()).Name()); obj != nil {
			obj, _, _ = types.LookupFieldOrMethod(obj.Type(), true, p.root.Types, fn.Name())
		}
	}
	twin, ok := obj.(*types.Func)
	alike := func(a, b *types.Var) bool { return a.Type().String() == b.Type().String() }
	if !ok || !slices.EqualFunc(inputsOf(twin.Signature()), inputsOf(fn.Signature), alike) {
		return nil
	}
	return p.ssa.FuncValue(twin)
}

// contractOf sums up what fn does to each argument. It returns nil for a function that is given
// code to call, and for a stub, which leaves an argument untouched and so says nothing about it.
func (a *analysis) contractOf(fn *ssa.Function) *contract {
	if a.bodyOf(fn) != inGo || len(fn.Params) == 0 {
		return nil
	}
	f, c := &frame{analysis: a}, call{sig: fn.Signature, static: fn}
	for i, param := range fn.Params {
		if !a.flat(param.Type()) && (isCode(param.Type()) || leadsTo(param.Type(), isCode) || !slices.ContainsFunc(*param.Referrers(), isUse)) {
			return nil
		}
		// One object stands for all that the argument leads to.
		arg := f.alloc(object{kind: foreign, origin: origin{site: i}}, nil)
		if !a.flat(elemOf(param.Type())) {
			f.add(arg[0].obj, arg)
		}
		c.args = append(c.args, arg)
	}
	f.settle(func() { f.grow(&f.result, f.dispatch(c)) })
	k := &contract{why: "which is in assembly"}
	for _, arg := range c.args {
		use, o := read, f.objects[arg[0].obj]
		if o.written != nil {
			use |= written
		}
		if o.kept != nil || len(f.tasks) > 0 {
			use |= surrendered
		}
		if f.reach(f.result).has(arg[0]) {
			use |= aliased
		}
		k.args = append(k.args, use)
	}
	return k
}
