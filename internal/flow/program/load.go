package program

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/dlpackgo/dlpackgo/internal/flow/contract"
	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

// maxErrors is how many compile errors Load reports, as the compiler does.
const maxErrors = 10

// Load type-checks the packages with some import paths, those that are only linked with them, and the dependencies of
// both. The go command runs in dir, with env.
func Load(dir string, env, paths []string, linked ...string) (*Index, error) {
	target, err := buildContext(dir, env)
	if err != nil {
		return nil, err
	}
	sums := new(fileSums)
	conf := &packages.Config{
		Mode: packages.LoadAllSyntax | packages.NeedModule, Dir: dir, Env: env,
		ParseFile: sums.recording(fileParser(target, paths), dir),
	}
	loaded, err := packages.Load(conf, slices.Concat(paths, linked)...)
	if err != nil {
		return nil, fmt.Errorf("loading %s: %w", strings.Join(paths, " "), err)
	}
	isLinked := func(pkg *packages.Package) bool { return slices.Contains(linked, pkg.PkgPath) }
	roots := slices.DeleteFunc(slices.Clone(loaded), isLinked)
	if len(roots) != len(paths) {
		return nil, fmt.Errorf("%s names %d packages, want exactly %d",
			strings.Join(paths, " "), len(roots), len(paths))
	}
	if err := compileErrors(loaded, roots); err != nil {
		return nil, err
	}
	for _, root := range roots {
		if root.Name == "main" {
			const advice = "move its functions to a library package"
			return nil, fmt.Errorf("%s is a program (package main) and cannot be imported; %s", root.PkgPath, advice)
		}
	}
	p := newIndex(loaded, roots, target.Context)
	if p.pureFiles, err = p.readPureFiles(); err != nil {
		return nil, err
	}
	p.Digest = p.digest(sums)
	return p, nil
}

// settings are those of the go command that say which files it compiles, and where they are.
type settings struct {
	build.Context
	modCache string
}

// buildContext asks the go command, since its settings may also come from a file.
func buildContext(dir string, environ []string) (settings, error) {
	g, err := toolchain.Settings(dir, environ)
	flags, badFlags := toolchain.ParseFlags(g.Flags)
	target := build.Default
	target.GOROOT = g.Root
	target.GOOS = g.OS
	target.GOARCH = g.Arch
	target.CgoEnabled = g.Cgo == "1"
	target.BuildTags = strings.FieldsFunc(flags.Value("tags"), func(r rune) bool { return r == ',' })
	return settings{target, g.ModCache}, errors.Join(err, badFlags)
}

// fileParser returns a parser that leaves out what the analysis never reads, which is most of the source of a small
// program: the functions of sealed packages, and the tables of constants in downloaded code and in Go's own.
func fileParser(target settings, roots []string) parseFunc {
	src := filepath.Join(target.GOROOT, "src") + string(filepath.Separator)
	downloaded := target.modCache + string(filepath.Separator)
	return func(fset *token.FileSet, name string, text []byte) (*ast.File, error) {
		dir, standard := strings.CutPrefix(filepath.Dir(name), src)
		path := filepath.ToSlash(dir)
		isBackground := standard && !slices.Contains(roots, path)
		mode := parser.SkipObjectResolution
		if !isBackground {
			mode |= parser.AllErrors | parser.ParseComments
		}
		file, err := parser.ParseFile(fset, name, text, mode)
		if err == nil && isBackground && contract.Sealed(path) {
			emptyBodies(file)
		}
		if err == nil && (standard || strings.HasPrefix(name, downloaded)) { // the user's own may have errors to report
			emptyTables(file)
		}
		return file, err
	}
}

// emptyBodies gives each function the body `for {}`, which suits any signature.
func emptyBodies(file *ast.File) {
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil {
			at := fn.Body.Lbrace
			fn.Body.List = []ast.Stmt{&ast.ForStmt{For: at, Body: &ast.BlockStmt{Lbrace: at, Rbrace: at}}}
		}
	}
}

// compileErrors gathers the errors of the loaded packages and their dependencies, or returns nil.
func compileErrors(loaded, roots []*packages.Package) error {
	var lines []string
	for pkg := range packages.Postorder(loaded) {
		if !slices.Contains(roots, pkg) && pkg.Module == nil && contract.Sealed(pkg.PkgPath) {
			// Emptying the functions left imports unused.
			pkg.Errors = slices.DeleteFunc(pkg.Errors, func(e packages.Error) bool {
				return e.Kind == packages.TypeError
			})
			pkg.TypeErrors = nil
		}
		for _, e := range pkg.Errors {
			line := strings.TrimSpace(e.Msg)
			if e.Pos != "" && e.Pos != "-" {
				line = e.Pos + ": " + line
			}
			if !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
		pkg.IllTyped = len(lines) > 0
	}
	if len(lines) == 0 {
		return nil
	}
	if len(lines) > maxErrors {
		lines = append(lines[:maxErrors], "too many errors")
	}
	return errors.New(strings.Join(lines, "\n"))
}
