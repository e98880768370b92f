// Package gopy is the stage that runs gopy. It yields the extension module's C, a constructor and
// handles for each struct, and the Python classes, enums and integer constants.
//
// gopy panics on aliases and generic types, and pastes names and comments into code as they are. So it
// is shown a view of the package: empty types under numbered names, with no comments. The view
// that is compiled has the same names, as aliases of the user's types.
package gopy

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/go-python/gopy/bind"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
	"github.com/dlpackgo/dlpackgo/internal/gosource"
	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

//go:embed merge.py
var mergeScript string

//go:embed templates
var files embed.FS

var templates = template.Must(template.ParseFS(files, "templates/*"))

// Constructor returns the name of gopy's Go function that makes a zero value of a struct.
func Constructor(class *analyse.Class) string { return fmt.Sprintf("view_T%d_CTor", class.Number) }

// Output is what the stage adds to a build.
type Output struct {
	Main   map[string][]byte // files of the main package, by slash-separated path
	Python [][]byte          // each module, with gopy's part merged in
}

// Run generates for a main package at the import path main. members is the Python that [emit.Python]
// wrote for each module, and python an interpreter that can import pybindgen.
func Run(m *analyse.Extension, main string, members [][]byte, python string) (Output, error) {
	dir, err := os.MkdirTemp("", "dlpackgo-gopy-")
	if err != nil {
		return Output{}, err
	}
	defer os.RemoveAll(dir)
	if err := generate(m, main+"/view", dir, python); err != nil {
		return Output{}, fmt.Errorf("gopy: %w", err)
	}

	out := Output{Main: map[string][]byte{}}
	if out.Python, err = merge(m, dir, members, python); err != nil {
		return Output{}, err
	}
	if out.Main["ext.c"], err = os.ReadFile(filepath.Join(dir, "ext.c")); err != nil {
		return Output{}, err
	}
	if out.Main["ext_go.h"], err = execute("ext_go.h.tmpl", nil); err != nil {
		return Output{}, err
	}
	if out.Main["view/view.go"], err = executeGo("aliases.go.tmpl", m); err != nil {
		return Output{}, err
	}
	declarations, err := handleCode(filepath.Join(dir, "ext.go"))
	if err != nil {
		return Output{}, err
	}
	data := map[string]any{"View": main + "/view", "Declarations": declarations}
	out.Main["ext.go"], err = executeGo("ext.go.tmpl", data)
	return out, err
}

func execute(name string, data any) ([]byte, error) {
	var out bytes.Buffer
	err := templates.ExecuteTemplate(&out, name, data)
	return out.Bytes(), err
}

func executeGo(name string, data any) ([]byte, error) {
	source, err := execute(name, data)
	if err != nil {
		return nil, err
	}
	return gosource.Tidy(source)
}

// gopy keeps its state in package variables, and prints to standard output.
var exclusive sync.Mutex

func generate(m *analyse.Extension, path, dir, python string) (err error) {
	source, err := execute("view.go.tmpl", m)
	if err != nil {
		return err
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "view.go", source, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	view, err := new(types.Config).Check(path, fset, []*ast.File{file}, nil)
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return err
	}

	exclusive.Lock()
	stdout := os.Stdout
	os.Stdout = log
	defer func() {
		os.Stdout = stdout
		exclusive.Unlock()
		log.Close()
		if value := recover(); value != nil {
			err = fmt.Errorf("%v", value)
		}
	}()
	bind.ResetPackages()
	bind.NoMake, bind.NoWarn = true, true
	if _, err := bind.NewPackage(view, &doc.Package{Name: "view", ImportPath: path}); err != nil {
		return err
	}
	config := &bind.BindCfg{OutputDir: dir, Name: "ext", VM: python, PkgPrefix: "."}
	return bind.GenPyBind(bind.ModeGen, ".so", "", 3, true, config)
}

// handleCode returns the declarations of gopy's Go file that make and register structs, in a stable
// order. None is exported to C: a call from there would bypass the checks for forks and panics.
func handleCode(path string) (declarations []string, err error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, path, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	for _, decl := range file.Decls {
		var wanted bool
		switch decl := decl.(type) {
		case *ast.GenDecl:
			wanted = decl.Tok == token.TYPE
		case *ast.FuncDecl:
			name := decl.Name.Name
			wanted = name == "main" || strings.HasPrefix(name, "view_") ||
				strings.HasPrefix(name, "handleFromPtr_view_")
		}
		if wanted {
			start, end := fset.Position(decl.Pos()), fset.Position(decl.End())
			declarations = append(declarations, string(source[start.Offset:end.Offset]))
		}
	}
	slices.Sort(declarations)
	return declarations, nil
}

// merge runs merge.py among gopy's files, which leaves ext.c there and prints the Python modules.
func merge(e *analyse.Extension, dir string, members [][]byte, python string) (merged [][]byte, err error) {
	var modules []map[string]any
	for i, m := range e.Modules {
		classes := map[string]string{}
		for _, class := range m.Classes {
			classes[class.Ident] = fmt.Sprintf("T%d", class.Number)
		}
		modules = append(modules, map[string]any{"name": m.Name, "source": members[i], "classes": classes})
	}
	request, _ := json.Marshal(modules)
	cmd := exec.Command(python, "-P", "-Xutf8", "-c", mergeScript, dir)
	cmd.Stdin = bytes.NewReader(request)
	answer, err := toolchain.Output(cmd)
	if err != nil {
		return nil, fmt.Errorf("running gopy's build.py: %w", err)
	}
	err = json.Unmarshal(answer, &merged)
	return merged, err
}
