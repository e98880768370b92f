package program

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// Assembly cannot be read, but most of it has a twin in Go that a build tag selects instead.
// The twin is analysed in an Index of its own, and what it does becomes the assembly's contract.

// pureTags select the Go versions of functions that also come in assembly.
var pureTags = []string{"noasm", "purego", "math_big_pure_go"}

func (p *Index) inPureBuild(file string) bool {
	target := p.target
	target.BuildTags = slices.Concat(target.BuildTags, pureTags)
	match, err := target.MatchFile(filepath.Split(file))
	return match && err == nil
}

type sourceFile struct {
	name string
	text []byte
}

// readPureFiles reads the pure-Go build of each package that may need twins. That is not left until one is needed,
// since the Digest has to cover the very text that is analysed.
func (p *Index) readPureFiles() (map[*packages.Package][]sourceFile, error) {
	files := map[*packages.Package][]sourceFile{}
	for _, pkg := range p.Packages {
		if !p.Followed(pkg) || !hasAssembly(pkg) {
			continue
		}
		for _, name := range slices.Concat(pkg.GoFiles, pkg.IgnoredFiles) {
			if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || !p.inPureBuild(name) {
				continue
			}
			text, err := os.ReadFile(name)
			if err != nil {
				return nil, err
			}
			files[pkg] = append(files[pkg], sourceFile{name, text})
		}
	}
	return files, nil
}

// LoadPure checks the pure-Go build of pkg against the packages already loaded. It returns nil if there is none.
func (p *Index) LoadPure(pkg *packages.Package) *Index {
	pure := &packages.Package{
		PkgPath: pkg.PkgPath, Module: pkg.Module, Fset: pkg.Fset,
		Imports: map[string]*packages.Package{}, TypesInfo: newInfo(),
	}
	for _, source := range p.pureFiles[pkg] {
		file, err := parser.ParseFile(pkg.Fset, source.name, source.text, parser.SkipObjectResolution)
		if err != nil {
			return nil
		}
		emptyTables(file)
		pure.Syntax = append(pure.Syntax, file)
	}
	conf := types.Config{Sizes: pkg.TypesSizes, Importer: importer(func(path string) (*types.Package, error) {
		i := slices.IndexFunc(p.Packages, func(known *packages.Package) bool { return known.PkgPath == path })
		if i < 0 {
			return nil, errors.New("the ordinary build does not import it")
		}
		pure.Imports[path] = p.Packages[i]
		return p.Packages[i].Types, nil
	})}
	var err error
	if pure.Types, err = conf.Check(pkg.PkgPath, pkg.Fset, pure.Syntax, pure.TypesInfo); err != nil {
		return nil
	}
	roots := []*packages.Package{pure}
	twins := newIndex(roots, roots, p.target)
	twins.pureFiles = p.pureFiles
	return twins
}

type importer func(path string) (*types.Package, error)

func (i importer) Import(path string) (*types.Package, error) { return i(path) }

// TwinOf returns the function of this build that is declared like fn, or nil.
func (p *Index) TwinOf(fn *ssa.Function) *ssa.Function {
	obj := p.Roots[0].Types.Scope().Lookup(fn.Name())
	if recv := fn.Signature.Recv(); recv != nil {
		obj = p.Roots[0].Types.Scope().Lookup(gotypes.NameOf(recv.Type()).Name())
		if obj != nil {
			obj, _, _ = types.LookupFieldOrMethod(obj.Type(), true, p.Roots[0].Types, fn.Name())
		}
	}
	twin, ok := obj.(*types.Func)
	alike := func(a, b *types.Var) bool { return a.Type().String() == b.Type().String() }
	if !ok || !slices.EqualFunc(gotypes.InputsOf(twin.Signature()), gotypes.InputsOf(fn.Signature), alike) {
		return nil
	}
	return p.SSA.FuncValue(twin)
}

// NeedingTwins returns the functions of pkg for which NeedsTwin holds.
func (p *Index) NeedingTwins(pkg *packages.Package) (fns []*ssa.Function) {
	for _, obj := range pkg.TypesInfo.Defs {
		if declared, ok := obj.(*types.Func); ok {
			if fn := p.SSA.FuncValue(declared); fn != nil && p.NeedsTwin(pkg, fn) {
				fns = append(fns, fn)
			}
		}
	}
	return fns
}

// NeedsTwin reports whether fn, of pkg, is best known by its twin. Go code is read as it is compiled,
// except in the standard library, which wraps its assembly and tests that the twins agree.
func (p *Index) NeedsTwin(pkg *packages.Package, fn *ssa.Function) bool {
	decl, ok := fn.Syntax().(*ast.FuncDecl)
	return ok && fn.TypeParams().Len() == 0 && hasAssembly(pkg) &&
		(decl.Body == nil || isStandard(pkg) && !p.inPureBuild(p.Fset.File(decl.Pos()).Name()))
}
