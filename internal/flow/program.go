package flow

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"
)

// Program is a loaded package with its dependencies. It is safe for concurrent
// use, but answers one question at a time.
type Program struct {
	mu       sync.Mutex
	root     *packages.Package
	packages []*packages.Package // dependencies first
	byTypes  map[*types.Package]*packages.Package
	ssa      *ssa.Program // each package is built when a call first enters it
	built    map[*ssa.Package]bool
	target   build.Context
	pure     map[*packages.Package]*Program // by the package that each is the pure-Go build of

	analyses [modes]*analysis

	globals    []*ssa.Global // by -2-objID
	globalIDs  map[*ssa.Global]objID
	treatments map[*ssa.Function]*treatment
	plans      map[*ssa.Function][]plannedBlock
	flatTypes  map[types.Type]bool
	typeIDs    typeutil.Map
	syncTypes  map[types.Type]bool
	catchers   map[*ssa.Function]bool
	goexit     func() bool // usesGoexit, asked once
	assertions map[[2]types.Type]bool
	methods    map[methodKey]*ssa.Function
	stored     map[int]Reuse // see storedCalls; nil until it is needed
	dynamic    dynamicIndex
}

type methodKey struct {
	recv   types.Type
	method *types.Func
}

func newProgram(root *packages.Package, target build.Context) *Program {
	p := &Program{
		root:       root,
		target:     target,
		pure:       map[*packages.Package]*Program{},
		packages:   slices.Collect(packages.Postorder([]*packages.Package{root})),
		byTypes:    map[*types.Package]*packages.Package{},
		built:      map[*ssa.Package]bool{},
		globalIDs:  map[*ssa.Global]objID{},
		treatments: map[*ssa.Function]*treatment{},
		plans:      map[*ssa.Function][]plannedBlock{},
		flatTypes:  map[types.Type]bool{},
		syncTypes:  map[types.Type]bool{},
		catchers:   map[*ssa.Function]bool{},
		assertions: map[[2]types.Type]bool{},
		methods:    map[methodKey]*ssa.Function{},
	}
	for _, pkg := range p.packages {
		p.byTypes[pkg.Types] = pkg
	}
	for m := range modes {
		p.analyses[m] = newAnalysis(p, m)
	}
	p.goexit = sync.OnceValue(p.usesGoexit)
	p.createSSA()
	return p
}

func (p *Program) createSSA() {
	p.ssa = ssa.NewProgram(p.root.Fset, ssa.InstantiateGenerics|ssa.BareInits)
	for _, pkg := range p.packages {
		if p.followed(pkg) {
			p.ssa.CreatePackage(pkg.Types, pkg.Syntax, pkg.TypesInfo, true)
		} else {
			p.ssa.CreatePackage(pkg.Types, nil, nil, true)
		}
	}
}

// build builds pkg if need be. A package that once failed is half built, so it fails again.
func (p *Program) build(pkg *ssa.Package) {
	ok, tried := p.built[pkg]
	if !tried {
		p.built[pkg] = false
		pkg.Build()
		p.built[pkg] = true
	} else if !ok {
		panic("cannot build " + pkg.Pkg.Path())
	}
}

func isStandard(pkg *packages.Package) bool {
	first, _, _ := strings.Cut(pkg.PkgPath, "/")
	return pkg.Module == nil && !strings.Contains(first, ".")
}

// standard reports whether pkg is in the standard library and is not the package being bound.
func (p *Program) standard(pkg *types.Package) bool {
	loaded := p.byTypes[pkg]
	return loaded == nil || loaded != p.root && isStandard(loaded)
}

// followed reports whether the analysis reads the functions of pkg.
func (p *Program) followed(pkg *packages.Package) bool {
	return pkg == p.root || !(isStandard(pkg) && sealed(pkg.PkgPath)) && !modelled(pkg.PkgPath)
}

// own reports whether the variables of pkg belong in Summary.Globals.
func (p *Program) own(pkg *types.Package) bool {
	loaded := p.byTypes[pkg]
	return loaded == p.root ||
		loaded != nil && loaded.Module != nil && p.root.Module != nil && loaded.Module.Path == p.root.Module.Path
}

func (p *Program) globalID(g *ssa.Global) objID {
	id, ok := p.globalIDs[g]
	if !ok {
		id = outside
		if p.own(g.Pkg.Pkg) {
			p.globals = append(p.globals, g)
			id -= objID(len(p.globals))
		}
		p.globalIDs[g] = id
	}
	return id
}

// A treatment says how calls of one function are analysed.
type treatment struct {
	id          int
	contract    *contract // if nil, the function is followed
	standard    bool
	own         bool // false only for functions declared in another module
	flatResults bool
}

func (p *Program) treatmentOf(fn *ssa.Function) *treatment {
	how := p.treatments[fn]
	if how != nil {
		return how
	}
	how = &treatment{id: len(p.treatments), own: true, flatResults: p.flat(fn.Signature.Results())}
	p.treatments[fn] = how
	obj, declared := fn.Object().(*types.Func)
	if wrapper := fn.Pkg == nil && fn.Syntax() == nil && fn.Origin() == nil && fn.Blocks != nil; !declared || wrapper {
		return how
	}
	if pkg := p.byTypes[obj.Pkg()]; pkg != nil {
		// An instance may call the methods of our type arguments.
		how.own = p.own(obj.Pkg()) || len(fn.TypeArgs()) > 0
		how.standard, how.contract = p.standard(obj.Pkg()), contractFor(obj, p.followed(pkg))
		if how.contract == nil {
			how.contract = p.pureContract(pkg, fn)
		}
	}
	return how
}

type body int

const (
	inGo body = iota
	inAssembly
	missing // written in C, or supplied by the linker
)

func (p *Program) bodyOf(fn *ssa.Function) body {
	if fn.Pkg != nil {
		p.build(fn.Pkg)
	}
	switch {
	case strings.HasPrefix(fn.Name(), "_Cfunc_") || strings.HasPrefix(fn.Name(), "_C2func_"):
		return missing
	case fn.Blocks != nil:
		return inGo
	case fn.Pkg != nil && slices.ContainsFunc(p.byTypes[fn.Pkg.Pkg].OtherFiles, isAssembly):
		return inAssembly
	}
	return missing
}

func isAssembly(file string) bool { return strings.HasSuffix(file, ".s") }

// satisfies reports whether a value of dynamic type t may pass an assertion to want.
func (p *Program) satisfies(t, want types.Type) bool {
	key := [2]types.Type{t, want}
	ok, known := p.assertions[key]
	if !known {
		iface, isInterface := want.Underlying().(*types.Interface)
		ok = open(t) || open(want) || types.Identical(t, want) || isInterface && types.Implements(t, iface)
		p.assertions[key] = ok
	}
	return ok
}

// methodOf returns the function behind a method of the concrete type recv, or nil.
func (p *Program) methodOf(recv types.Type, method *types.Func) *ssa.Function {
	key := methodKey{recv, method}
	fn, known := p.methods[key]
	if known {
		return fn
	}
	sel := p.ssa.MethodSets.MethodSet(recv).Lookup(method.Pkg(), method.Name())
	if sel != nil && sel.Obj().(*types.Func).Signature().Params().Len() == method.Signature().Params().Len() {
		fn = p.ssa.MethodValue(sel)
	}
	p.methods[key] = fn
	return fn
}

// instantiate returns fn[typeArgs...]. go/ssa makes only the instances that
// some code mentions, so this builds a package of one line that does.
func (p *Program) instantiate(fn *types.Func, typeArgs []types.Type) *ssa.Function {
	pkg := types.NewPackage("instance", "instance")
	pkg.Scope().Insert(fn)
	names := make([]string, len(typeArgs))
	for i, t := range typeArgs {
		names[i] = fmt.Sprintf("_type%d", i)
		pkg.Scope().Insert(types.NewTypeName(token.NoPos, pkg, names[i], t))
	}
	source := fmt.Sprintf("package instance; func _instance() any { return %s[%s] }", fn.Name(), strings.Join(names, ","))
	file, err := parser.ParseFile(p.root.Fset, "instance.go", source, parser.SkipObjectResolution)
	if err != nil {
		panic(err)
	}
	info := newInfo()
	if err := types.NewChecker(nil, p.root.Fset, pkg, info).Files([]*ast.File{file}); err != nil {
		panic(err)
	}
	built := p.ssa.CreatePackage(pkg, []*ast.File{file}, info, false)
	built.Build()
	return built.Func("_instance").Blocks[0].Instrs[0].(*ssa.MakeInterface).X.(*ssa.Function)
}

// newInfo asks the type checker for all that go/ssa needs.
func newInfo() *types.Info {
	return &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Instances: map[*ast.Ident]types.Instance{},
		Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}, Implicits: map[ast.Node]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{}, Scopes: map[ast.Node]*types.Scope{}, FileVersions: map[*ast.File]string{},
	}
}
