// Package generate runs the stages that turn a Go package into the sources of a Python extension.
package generate

import (
	"os"
	"path/filepath"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
	"github.com/dlpackgo/dlpackgo/internal/emit"
	"github.com/dlpackgo/dlpackgo/internal/flow"
	"github.com/dlpackgo/dlpackgo/internal/gopy"
)

// A Request names the package to bind and the module to generate into.
type Request struct {
	Dir       string   // root of the private build module
	Env       []string // environment of the go commands run there
	Module    string   // path of the build module
	Package   string   // import path of the package to bind
	Name      string   // name of the Python package
	APIModule string   // module of that package which holds the bindings, such as "__init__"
	Python    string   // an interpreter that can import pybindgen
	Explain   string   // a function whose facts the report is to end with, or ""
	Progress  func(step string)
}

// A Result is the Python half of a built package.
type Result struct {
	Files  map[string][]byte // by slash-separated path inside the Python package
	Report string            // what will be copied and what was skipped
}

// Run writes the extension's main package to ext/ in the build module.
func Run(r Request) (Result, error) {
	r.Progress("analysing " + r.Package)
	program, err := flow.Load(flow.Config{Dir: r.Dir, Env: r.Env, Path: r.Package})
	if err != nil {
		return Result{}, err
	}
	main := r.Module + "/ext"
	module, err := analyse.Package(program, main)
	if err != nil {
		return Result{}, err
	}

	report := module.Report.String()
	if r.Explain != "" {
		facts, err := module.Explain(r.Explain)
		if err != nil {
			return Result{}, err
		}
		report += facts
	}

	r.Progress("generating " + r.Name)
	members, err := emit.Python(module)
	if err != nil {
		return Result{}, err
	}
	generated, err := gopy.Run(module, main, members, r.Python)
	if err != nil {
		return Result{}, err
	}
	if generated.Main["calls.go"], err = emit.Go(module, gopy.Constructor); err != nil {
		return Result{}, err
	}
	files, err := emit.Runtime()
	if err != nil {
		return Result{}, err
	}
	files[r.APIModule+".py"] = generated.Python
	if files[r.APIModule+".pyi"], err = emit.Stub(module); err != nil {
		return Result{}, err
	}
	return Result{files, report}, replaceDir(filepath.Join(r.Dir, "ext"), generated.Main)
}

func replaceDir(dir string, files map[string][]byte) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return WriteFiles(dir, files)
}

// WriteFiles writes files below dir, by their slash-separated paths.
func WriteFiles(dir string, files map[string][]byte) error {
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// Name gives the default Python name for a Go package name.
func Name(goPackageName string) string { return analyse.Unreserved(goPackageName) }
