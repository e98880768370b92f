// Package build turns a Go package into a wheel: it prepares a private module, runs the generator
// there, compiles the result, imports it once and packs it.
package build

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"github.com/dlpackgo/dlpackgo/internal/generate"
	"github.com/dlpackgo/dlpackgo/internal/wheel"
	"github.com/dlpackgo/dlpackgo/internal/workspace"
)

// Options describe one build.
type Options struct {
	Package       string // a directory, or an import path with an optional @version
	OutDir        string
	Name          string        // of the Python package; by default, from the Go package's name
	APIModule     string        // the module of that package which holds the bindings; by default __init__
	HostPython    string        // the interpreter that runs the generator
	TargetPython  string        // the interpreter that the wheel is for; by default HostPython
	Explain       string        // a function whose analysis the report is to show
	ImportTimeout time.Duration // for the trial import; 0 leaves it out
	Progress      func(step string)
}

// A Result is a finished build.
type Result struct {
	Wheel  string // its path
	Report string // what will be copied and what was skipped
}

// Run builds one wheel.
func Run(o Options) (Result, error) {
	tools, err := findTools(o.HostPython, o.TargetPython)
	if err != nil {
		return Result{}, err
	}
	if o.Name != "" {
		if err := CheckName(o.Name, tools.target); err != nil {
			return Result{}, fmt.Errorf("--name: %w", err)
		}
	}
	if o.APIModule != "" && !namePattern.MatchString(o.APIModule) {
		return Result{}, fmt.Errorf("--api-module: %q is not a valid Python module name", o.APIModule)
	}
	w, err := open(o, tools)
	if err != nil {
		return Result{}, err
	}
	defer w.Close()
	if err := adoptToolchain(w); err != nil {
		return Result{}, err
	}

	result, err := buildIn(w, tools, o)
	if err != nil {
		return Result{}, w.Explain(err)
	}
	result.Report = w.RealPaths(result.Report)
	return result, nil
}

// CopySources writes into o.OutDir what an sdist of the directory root needs to build o.Package.
func CopySources(o Options, root string) error {
	tools, err := findTools(o.HostPython, o.TargetPython)
	if err != nil {
		return err
	}
	w, err := open(o, tools)
	if err != nil {
		return err
	}
	defer w.Close()
	files, err := w.Portable(root)
	if err != nil {
		return err
	}
	return generate.WriteFiles(o.OutDir, files)
}

func open(o Options, tools tools) (*workspace.Workspace, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	_, abi, _ := tools.target.ABI()
	o.Progress("resolving " + o.Package)
	return workspace.Open(workspace.Config{
		Package:  o.Package,
		Cwd:      cwd,
		Variant:  o.Name + " " + abi,
		GoRoot:   tools.goRoot,
		Env:      tools.env,
		Flags:    tools.flags,
		Sources:  tools.sources,
		Progress: o.Progress,
	})
}

func buildIn(w *workspace.Workspace, tools tools, o Options) (Result, error) {
	name := cmp.Or(o.Name, DefaultName(w.Package.Name, tools.target))
	if err := CheckName(name, tools.target); err != nil {
		return Result{}, fmt.Errorf("%w; choose another with --name", err)
	}
	apiModule := cmp.Or(o.APIModule, "__init__")
	generated, err := generate.Run(generate.Request{
		Dir:       w.Dir,
		Env:       w.Env,
		Module:    w.Module,
		Package:   w.Package.Path,
		Name:      name,
		APIModule: apiModule,
		Python:    tools.host.Executable,
		Explain:   o.Explain,
		Progress:  o.Progress,
	})
	if err != nil {
		return Result{}, err
	}

	o.Progress("compiling the extension")
	library, err := compile(w, tools.flags.IsOn("race"))
	if err != nil {
		return Result{}, err
	}
	platform, err := wheel.Platform(library, tools.target.Platform)
	if err != nil {
		return Result{}, err
	}
	pythonTag, abiTag, suffix := tools.target.ABI()
	files := map[string][]byte{name + "/_ext" + suffix: library}
	for path, data := range generated.Files {
		files[name+"/"+path] = data
	}
	if o.ImportTimeout > 0 {
		module := strings.TrimSuffix(name+"."+apiModule, ".__init__")
		o.Progress("importing " + module)
		if err := tryImport(tools.target, module, files, filepath.Join(w.Dir, "_site"), o.ImportTimeout); err != nil {
			return Result{}, err
		}
	}
	path, err := wheel.Wheel{
		Name:    name,
		Version: wheelVersion(w.Package.Version),
		Summary: "Python bindings for the Go package " + w.Package.Path,
		Tag:     wheel.Tag{Python: pythonTag, ABI: abiTag, Platform: platform},
		Files:   files,
	}.Save(o.OutDir)
	return Result{Wheel: path, Report: generated.Report}, err
}

// compile links the generated main package into a shared library and returns its bytes.
func compile(w *workspace.Workspace, race bool) ([]byte, error) {
	out := filepath.Join(w.Dir, "_out")
	defer os.RemoveAll(out)
	library := filepath.Join(out, "_ext.so")
	// -s -w keep the tables behind Go's stack traces. A build ID would vary with the path of Python's
	// headers.
	ldflags := "-ldflags=-s -w -buildid= "
	if race {
		// The race detector has shadow memory only for addresses below Go's heap, and libraries are
		// loaded far above it. The loader takes a library's own address if that is free.
		ldflags += "-extldflags=-Wl,-Ttext-segment=0x1000000000 "
	}
	ldflags += w.LinkerFlags // last, so that they can undo ours
	_, err := w.Go("build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", ldflags, "-o", library, "./ext")
	if err != nil {
		return nil, err
	}
	return os.ReadFile(library)
}

// wheelVersion is the version of a released Go module, and 0.0.0 for any other code.
func wheelVersion(moduleVersion string) string {
	if !semver.IsValid(moduleVersion) || semver.Prerelease(moduleVersion) != "" {
		return "0.0.0"
	}
	return strings.TrimPrefix(semver.Canonical(moduleVersion), "v")
}
