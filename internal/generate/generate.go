// Package generate runs the stages that turn Go packages into the sources of a Python extension.
package generate

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
	"github.com/dlpackgo/dlpackgo/internal/emit"
	"github.com/dlpackgo/dlpackgo/internal/flow"
	"github.com/dlpackgo/dlpackgo/internal/gopy"
	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

// A Package is one to bind.
type Package struct {
	Path   string // its import path
	Module string // its dotted Python name below the API module; "" for the top level

	DefaultModule string // the Module that it has if the user chooses none, which stored pickles may name
}

// A Request names the packages to bind and the module to generate into.
type Request struct {
	Dir        string   // root of the private build module
	Env        []string // environment of the go commands run there
	Module     string   // path of the build module
	Packages   []Package
	Imports    []string // the paths of the packages that are linked, but not bound
	Only       []string // globs of the declarations to bind, or nil for all
	Directives []string // each 'GLOB TEXT'
	Name       string   // name of the Python package
	Version    string   // and its version
	APIModule  string   // module of that package which holds the bindings, such as "__init__"
	Python     string   // an interpreter that can import pybindgen
	Explain    string   // a function whose facts the report is to end with, or ""
	HasSymbols bool     // the library is to have them
	Progress   func(step string)
}

// A Result is the Python half of a built package.
type Result struct {
	Files    map[string][]byte // by slash-separated path inside the Python package
	Report   string            // what will be copied and what was skipped
	Imports  []string          // that the generated code needs, and the bound packages may not
	Requires []string          // the Python distributions that its results need
}

// Run writes the extension's main package to ext/ in the build module.
func Run(r Request) (Result, error) {
	options := analyse.Options{
		From: r.Module + "/ext", Modules: map[string]string{},
		Linked: r.Imports, Only: r.Only, Directives: r.Directives,
	}
	var paths []string
	for _, p := range r.Packages {
		paths = append(paths, p.Path)
		options.Modules[p.Path] = p.Module
	}
	r.Progress("analysing " + strings.Join(paths, " "))
	program, err := flow.Load(r.Dir, r.Env, paths, r.Imports...)
	if err != nil {
		return Result{}, err
	}
	extension, err := analyseWithCache(program, options, r.Progress)
	if err != nil {
		return Result{}, err
	}

	extension.HasSymbols = r.HasSymbols
	report := extension.Report.String()
	if r.Explain != "" {
		facts, err := extension.Explain(r.Explain)
		if err != nil {
			return Result{}, err
		}
		report += facts
	}

	r.Progress("generating " + r.Name)
	files, main, err := sources(extension, r)
	if err != nil {
		return Result{}, err
	}
	result := Result{Files: files, Report: report, Imports: emit.Imports(extension), Requires: requirements(extension)}
	return result, replaceDir(filepath.Join(r.Dir, "ext"), main)
}

func requirements(e *analyse.Extension) (all []string) {
	if e.NeedsNumPy() {
		all = append(all, "numpy")
	}
	if e.NeedsTimeZones() {
		all = append(all, `tzdata; sys_platform == "win32"`) // where the system has no database of zones
	}
	return all
}

// analyseWithCache takes what verdicts it can from earlier builds, and leaves its own for later ones.
func analyseWithCache(program *flow.Program, o analyse.Options, progress func(string)) (*analyse.Extension, error) {
	dir, err := toolchain.CacheDir("verdicts")
	if err != nil {
		return nil, err
	}
	// The whole command stands for the analyser, so that no list of the analyser's sources can fall behind.
	analyser, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cache, err := flow.OpenCache(dir, analyser)
	if err != nil {
		return nil, err
	}
	if cache.Restore(program) {
		progress("reusing the analysis of an earlier build")
	}
	extension, err := analyse.Packages(program, o)
	// A faulty directive spoils no verdict, and the build that corrects it will want them.
	return extension, errors.Join(err, cache.Save(program))
}

func (r Request) distribution() emit.Distribution {
	d := emit.Distribution{Name: r.Name, Version: r.Version, DefaultNames: map[string]string{}}
	if r.APIModule != "__init__" {
		d.APIModule = r.APIModule
	}
	for _, p := range r.Packages {
		d.DefaultNames[p.DefaultModule] = p.Module
	}
	return d
}

// sources returns the files of the Python package, and of the main package.
func sources(e *analyse.Extension, r Request) (python, main map[string][]byte, err error) {
	modules, err := emit.Python(e, r.distribution())
	if err != nil {
		return nil, nil, err
	}
	var members [][]byte
	for _, m := range modules {
		members = append(members, m.Python)
	}
	generated, err := gopy.Run(e, r.Module+"/ext", members, r.Python)
	if err != nil {
		return nil, nil, err
	}
	if main, err = emit.Go(e, gopy.Constructor); err != nil {
		return nil, nil, err
	}
	maps.Copy(main, generated.Main)
	if python, err = emit.Runtime(e); err != nil {
		return nil, nil, err
	}
	for i, m := range modules {
		python[m.Path+".py"] = generated.Python[i]
		python[m.Path+".pyi"] = m.Stub
	}
	return python, main, err
}

func replaceDir(dir string, files map[string][]byte) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return toolchain.WriteFiles(dir, files)
}
