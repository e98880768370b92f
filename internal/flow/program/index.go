// Package program loads a package with its dependencies, and answers the questions about their code that need no
// evaluation: which types hold pointers, which functions a dynamic call could reach, and which recover from panics.
// Each answer is worked out when it is first asked for, and so is the SSA form of each package.
package program

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/dlpackgo/dlpackgo/internal/flow/contract"
	"github.com/dlpackgo/dlpackgo/internal/flow/memo"
)

// An Index is some packages with their dependencies, and what has been looked up in them. It is safe for concurrent
// use, except that Instantiate and MethodExpression must run alone, and that Faults is to be read between questions.
type Index struct {
	Roots    []*packages.Package // those being bound
	Fset     *token.FileSet
	Packages []*packages.Package // dependencies first
	ByTypes  map[*types.Package]*packages.Package
	SSA      *ssa.Program // each package is built when a call first enters it
	built    memo.Once[*ssa.Package, bool]
	target   build.Context
	Goexit   func() bool // usesGoexit, asked once

	// Faults has each panic of the analysis, which is a bug of ours. The verdict that it was working on is the cautious
	// one.
	Faults   []string
	faultsMu sync.Mutex

	Digest    Digest
	pureFiles map[*packages.Package][]sourceFile // of the packages that have assembly

	guarded    memo.Table[*packages.Package, mentions]
	flatTypes  memo.Table[types.Type, bool]
	typeIDs    typeutil.Map
	typeIDsMu  sync.Mutex
	typesSeen  memo.Table[types.Type, int] // the same by address, which saves hashing their structure
	syncTypes  memo.Table[types.Type, bool]
	catchers   memo.Table[*ssa.Function, bool]
	assertions memo.Table[[2]types.Type, bool]
	methods    memo.Table[methodKey, *ssa.Function]
	dynamic    dynamicIndex
	surface    func() *surface
	forms      memo.Table[types.Type, []types.Type]

	polledChannels func() []types.Type
	sealedFuncs    func() []*types.Signature
}

type methodKey struct {
	recv   types.Type
	method *types.Func
}

func newIndex(loaded, roots []*packages.Package, target build.Context) *Index {
	p := &Index{
		Roots: roots, Fset: roots[0].Fset, target: target, Packages: slices.Collect(packages.Postorder(loaded)),
		ByTypes: map[*types.Package]*packages.Package{},
	}
	p.Goexit = sync.OnceValue(p.usesGoexit)
	p.dynamic.byMethod = sync.OnceValue(p.findDeclaring)
	p.surface = sync.OnceValue(p.findSurface)
	p.polledChannels = sync.OnceValue(p.findPolledChannels)
	p.sealedFuncs = sync.OnceValue(p.findSealedFuncs)
	p.SSA = ssa.NewProgram(p.Fset, ssa.InstantiateGenerics|ssa.BareInits)
	for _, pkg := range p.Packages {
		p.ByTypes[pkg.Types] = pkg
		if p.Followed(pkg) {
			p.SSA.CreatePackage(pkg.Types, pkg.Syntax, pkg.TypesInfo, true)
		} else {
			p.SSA.CreatePackage(pkg.Types, nil, nil, true)
		}
	}
	return p
}

// NoteFault records the value of a recovered panic, with the place that it came from.
func (p *Index) NoteFault(value any) {
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)]) // from the panic on
	frame, more := frames.Next()
	for more && strings.HasPrefix(frame.Function, "runtime.") {
		frame, more = frames.Next()
	}
	p.AddFaults(fmt.Sprintf("%v (%s:%d)", value, filepath.Base(frame.File), frame.Line))
}

// AddFaults adds to Faults, and keeps those sorted so that the order of work does not show.
func (p *Index) AddFaults(faults ...string) {
	p.faultsMu.Lock()
	defer p.faultsMu.Unlock()
	p.Faults = append(p.Faults, faults...)
	slices.Sort(p.Faults)
}

// CountFaults returns how many Faults there are so far.
func (p *Index) CountFaults() int {
	p.faultsMu.Lock()
	defer p.faultsMu.Unlock()
	return len(p.Faults)
}

// build builds pkg if need be. A package that once failed is half built, so it fails again.
func (p *Index) build(pkg *ssa.Package) {
	p.built.Get(pkg, func() bool {
		pkg.Build()
		return true
	})
}

func isStandard(pkg *packages.Package) bool {
	first, _, _ := strings.Cut(pkg.PkgPath, "/")
	return pkg.Module == nil && !strings.Contains(first, ".")
}

// IsRoot reports whether pkg is being bound.
func (p *Index) IsRoot(pkg *types.Package) bool { return slices.Contains(p.Roots, p.ByTypes[pkg]) }

// Declared yields what the roots declare at package level.
func (p *Index) Declared(yield func(types.Object) bool) {
	for _, root := range p.Roots {
		for _, name := range root.Types.Scope().Names() {
			if !yield(root.Types.Scope().Lookup(name)) {
				return
			}
		}
	}
}

// Standard reports whether pkg is in the standard library and is not being bound.
func (p *Index) Standard(pkg *types.Package) bool {
	loaded := p.ByTypes[pkg]
	return loaded == nil || !p.IsRoot(pkg) && isStandard(loaded)
}

// Followed reports whether the analysis reads the functions of pkg.
func (p *Index) Followed(pkg *packages.Package) bool {
	return p.IsRoot(pkg.Types) || !(isStandard(pkg) && contract.Sealed(pkg.PkgPath)) && !contract.Modelled(pkg.PkgPath)
}

// Own reports whether pkg belongs to the module of a root.
func (p *Index) Own(pkg *types.Package) bool {
	loaded := p.ByTypes[pkg]
	return loaded != nil && slices.ContainsFunc(p.Roots, func(root *packages.Package) bool {
		return loaded == root || loaded.Module != nil && root.Module != nil && loaded.Module.Path == root.Module.Path
	})
}

// A Body says where the code of a function is.
type Body int

const (
	InGo Body = iota
	InAssembly
	Missing // written in C, or supplied by the linker
)

// BodyOf builds the package of fn, and says where its code is.
func (p *Index) BodyOf(fn *ssa.Function) Body {
	if fn.Pkg != nil {
		p.build(fn.Pkg)
	}
	switch {
	case strings.HasPrefix(fn.Name(), "_Cfunc_") || strings.HasPrefix(fn.Name(), "_C2func_"):
		return Missing
	case fn.Blocks != nil:
		return InGo
	case fn.Pkg != nil && hasAssembly(p.ByTypes[fn.Pkg.Pkg]):
		return InAssembly
	}
	return Missing
}

func hasAssembly(pkg *packages.Package) bool {
	return slices.ContainsFunc(pkg.OtherFiles, func(file string) bool { return strings.HasSuffix(file, ".s") })
}

// Instantiate returns fn[typeArgs...].
func (p *Index) Instantiate(fn *types.Func, typeArgs []types.Type) *ssa.Function {
	pkg := types.NewPackage("instance", "instance")
	pkg.Scope().Insert(fn)
	names := make([]string, len(typeArgs))
	for i, t := range typeArgs {
		names[i] = fmt.Sprintf("_type%d", i)
		pkg.Scope().Insert(types.NewTypeName(token.NoPos, pkg, names[i], t))
	}
	return p.evaluate(pkg, fn.Name()+"["+strings.Join(names, ",")+"]")
}

// MethodExpression returns recv.name, whose first parameter is the receiver.
func (p *Index) MethodExpression(recv types.Type, name string) *ssa.Function {
	pkg := types.NewPackage("instance", "instance")
	pkg.Scope().Insert(types.NewTypeName(token.NoPos, pkg, "_type", recv))
	return p.evaluate(pkg, "_type."+name)
}

// evaluate returns the function that an expression in pkg stands for. go/ssa makes only those that some code
// mentions, so this builds one line that does.
func (p *Index) evaluate(pkg *types.Package, expression string) *ssa.Function {
	source := "package instance; func _instance() any { return " + expression + " }"
	file, err := parser.ParseFile(p.Fset, "instance.go", source, parser.SkipObjectResolution)
	if err != nil {
		panic(err)
	}
	info := newInfo()
	if err := types.NewChecker(nil, p.Fset, pkg, info).Files([]*ast.File{file}); err != nil {
		panic(err)
	}
	built := p.SSA.CreatePackage(pkg, []*ast.File{file}, info, false)
	built.Build()
	return built.Func("_instance").Blocks[0].Instrs[0].(*ssa.MakeInterface).X.(*ssa.Function)
}

// newInfo asks the type checker for all that go/ssa needs.
func newInfo() *types.Info {
	return &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Instances:    map[*ast.Ident]types.Instance{},
		Defs:         map[*ast.Ident]types.Object{},
		Uses:         map[*ast.Ident]types.Object{},
		Implicits:    map[ast.Node]types.Object{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		Scopes:       map[ast.Node]*types.Scope{},
		FileVersions: map[*ast.File]string{},
	}
}

// Imported returns a package of the program, or nil.
func (p *Index) Imported(path string) *types.Package {
	if pkg := p.SSA.ImportedPackage(path); pkg != nil {
		return pkg.Pkg
	}
	return nil
}

// SealedType reports whether t belongs to a package that is not read, as time.Time and os.File do.
func (p *Index) SealedType(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && p.ByTypes[named.Obj().Pkg()] != nil && !p.Followed(p.ByTypes[named.Obj().Pkg()])
}
