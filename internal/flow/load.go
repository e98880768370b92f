package flow

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// Config names the package to analyse.
type Config struct {
	Dir  string   // the module directory to run go in
	Env  []string // its environment; nil means that of this process
	Path string   // one import path
}

// maxErrors is how many compile errors Load reports, as the compiler does.
const maxErrors = 10

// Load type-checks a package and its dependencies from source, as the go command
// would build them. Compile errors come back one to a line, as file:line:col: message.
func Load(cfg Config) (*Program, error) {
	target, err := buildContext(cfg)
	if err != nil {
		return nil, err
	}
	root, err := loadRoot(cfg, target.GOROOT)
	if err != nil {
		return nil, err
	}
	if root.Name == "main" {
		return nil, fmt.Errorf("%s is a program (package main) and cannot be imported; move its functions to a library package", root.PkgPath)
	}
	return newProgram(root, target), nil
}

// buildContext asks the go command, since its settings may also come from a file.
func buildContext(cfg Config) (build.Context, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("go", "env", "-json", "GOROOT", "GOOS", "GOARCH", "CGO_ENABLED", "GOFLAGS")
	cmd.Dir, cmd.Env, cmd.Stderr = cfg.Dir, cfg.Env, &stderr
	out, err := cmd.Output()
	var env map[string]string
	if err == nil {
		err = json.Unmarshal(out, &env)
	}
	if err != nil {
		return build.Context{}, fmt.Errorf("go env: %w\n%s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	target := build.Default
	target.GOROOT, target.GOOS, target.GOARCH = env["GOROOT"], env["GOOS"], env["GOARCH"]
	target.CgoEnabled, target.BuildTags = env["CGO_ENABLED"] == "1", tagsIn(env["GOFLAGS"])
	return target, nil
}

// tagsIn returns the build tags that a GOFLAGS value sets. The last -tags wins.
func tagsIn(goflags string) []string {
	var tags []string
	for _, flag := range strings.Fields(goflags) {
		if list, ok := strings.CutPrefix(strings.TrimLeft(strings.Trim(flag, `"'`), "-"), "tags="); ok {
			tags = strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
		}
	}
	return tags
}

func loadRoot(cfg Config, goroot string) (*packages.Package, error) {
	conf := &packages.Config{
		Mode:      packages.LoadAllSyntax | packages.NeedModule,
		Dir:       cfg.Dir,
		Env:       cfg.Env,
		ParseFile: fileParser(goroot, cfg.Path),
	}
	roots, err := packages.Load(conf, cfg.Path)
	if err != nil {
		return nil, fmt.Errorf("loading %s: %w", cfg.Path, err)
	}
	if len(roots) != 1 {
		return nil, fmt.Errorf("%s names %d packages, want exactly one", cfg.Path, len(roots))
	}
	return roots[0], compileErrors(roots[0])
}

// fileParser returns a parser that empties the functions of sealed packages.
// They are most of the source of a small program, and are never followed.
func fileParser(goroot, rootPath string) func(*token.FileSet, string, []byte) (*ast.File, error) {
	src := filepath.Join(goroot, "src") + string(filepath.Separator)
	return func(fset *token.FileSet, name string, text []byte) (*ast.File, error) {
		dir, standard := strings.CutPrefix(filepath.Dir(name), src)
		path := filepath.ToSlash(dir)
		if !standard || path == rootPath {
			return parser.ParseFile(fset, name, text, parser.AllErrors|parser.ParseComments|parser.SkipObjectResolution)
		}
		file, err := parser.ParseFile(fset, name, text, parser.SkipObjectResolution)
		if err == nil && sealed(path) {
			emptyBodies(file)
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

// compileErrors gathers the errors of root and its dependencies, or returns nil.
func compileErrors(root *packages.Package) error {
	var lines []string
	for pkg := range packages.Postorder([]*packages.Package{root}) {
		if pkg != root && pkg.Module == nil && sealed(pkg.PkgPath) {
			// Emptying the functions left imports unused.
			pkg.Errors = slices.DeleteFunc(pkg.Errors, func(e packages.Error) bool { return e.Kind == packages.TypeError })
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
