// Package build turns Go packages into the contents of a wheel: it prepares a private module, runs the generator
// there, compiles the result and imports it once.
package build

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/dlpackgo/dlpackgo/internal/generate"
	"github.com/dlpackgo/dlpackgo/internal/snippet"
	"github.com/dlpackgo/dlpackgo/internal/toolchain"
	"github.com/dlpackgo/dlpackgo/internal/wheel"
	"github.com/dlpackgo/dlpackgo/internal/workspace"
)

// Options describe one build.
type Options struct {
	Packages      []string            // each PKG or PKG=module, as the user typed it
	Imports       []string            // each PKG that is to be linked, but not bound
	Only          []string            // globs of the declarations to bind; by default, all
	Directives    []string            // each 'GLOB TEXT', as the user typed it
	Name          string              // of the Python package; by default, from the Go packages
	Version       string              // of the Python package; by default, from the Go packages
	APIModule     string              // the module of that package which holds the bindings; by default __init__
	HostPython    string              // the interpreter that runs the generator
	TargetPython  string              // the interpreter that the wheel is for; by default HostPython
	Target        *toolchain.Platform // by default, that of TargetPython
	Explain       string              // a function whose analysis the report is to show
	ImportTimeout time.Duration       // for the smoke import; 0 leaves it out
	Debug         bool                // for a debugger: with lines and variables, and not optimised
	IsLocal       bool                // it is to be imported on this machine, and is packed into no wheel
	Snippet       string              // a file of Go text, which takes the place of Packages
	Progress      func(step string)
}

func (o Options) symbols() toolchain.Symbols {
	switch {
	case o.Debug:
		return toolchain.DebugInfo
	case o.IsLocal:
		return toolchain.FunctionNames
	}
	return toolchain.Stripped
}

// A Result is a finished build.
type Result struct {
	Contents wheel.Contents
	Report   string // what will be copied and what was skipped
}

// Run builds the contents of one wheel.
func Run(o Options) (Result, error) {
	tools, err := findTools(o)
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
	selected, err := toolchain.Settings(w.Dir, w.Env)
	if err != nil {
		return Result{}, err
	}
	if err := adoptToolchain(w, selected); err != nil {
		return Result{}, err
	}

	result, err := buildIn(w, selected, tools, o)
	if err != nil {
		return Result{}, w.Explain(err)
	}
	result.Report = w.RealPaths(result.Report)
	return result, nil
}

// CopySources writes into outDir what an sdist of the directory root needs to build o.Packages.
func CopySources(o Options, root, outDir string) error {
	tools, err := findTools(o)
	if err != nil {
		return err
	}
	w, err := open(o, tools)
	if err != nil {
		return err
	}
	defer w.Close()
	packages, err := layoutOf(w.Packages, w.Homes).modules()
	if err != nil {
		return err
	}
	homes := map[string]string{}
	for _, p := range packages {
		homes[p.Path] = cmp.Or(p.Module, topLevel)
	}
	files, err := w.Portable(root, homes)
	if err != nil {
		return err
	}
	return toolchain.WriteFiles(outDir, files)
}

func open(o Options, tools tools) (*workspace.Workspace, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	_, abi, _ := tools.target.ABI(tools.compiler.OS)
	var text *snippet.File
	if o.Snippet != "" {
		if text, err = snippet.Read(o.Snippet); err != nil {
			return nil, err
		}
	}
	o.Progress("resolving " + cmp.Or(strings.Join(o.Packages, " "), "imports"))
	return workspace.Open(workspace.Config{
		Snippet:  text,
		Packages: o.Packages,
		Imports:  o.Imports,
		Cwd:      cwd,
		Variant:  strings.Join([]string{o.Name, abi, tools.compiler.Name}, " "),
		GoRoot:   tools.goRoot,
		Env:      tools.env,
		Flags:    slices.Concat(defaultFlags(o), tools.flags),
		Sources:  tools.sources,
		Progress: o.Progress,
	})
}

func buildIn(w *workspace.Workspace, g toolchain.Go, tools tools, o Options) (Result, error) {
	layout := layoutOf(w.Packages, w.Homes)
	name, err := chooseName(o.Name, layout, tools.target)
	if err != nil {
		return Result{}, err
	}
	packages, err := layout.modules()
	if err != nil {
		return Result{}, err
	}
	overlay, err := w.PatchRuntime(g.Root, g.ModCache)
	if err != nil {
		return Result{}, err
	}
	version := cmp.Or(o.Version, layout.version())
	apiModule := cmp.Or(o.APIModule, "__init__")
	flags := append(compileFlags(w, tools, o), overlay)
	awaitPackages, cancel := compileAhead(w, flags, o)
	defer cancel()
	generated, err := generate.Run(generate.Request{
		Dir:        w.Dir,
		Env:        w.Env,
		Module:     w.Module,
		Packages:   packages,
		Imports:    w.Imports,
		Only:       o.Only,
		Directives: o.Directives,
		Name:       name,
		Version:    version,
		APIModule:  apiModule,
		Python:     tools.host.Executable,
		Explain:    o.Explain,
		HasSymbols: o.symbols() != toolchain.Stripped,
		Progress:   o.Progress,
	})
	if err != nil {
		return Result{}, err
	}

	o.Progress("compiling the extension")
	go debug.FreeOSMemory() // the analysis is over, and the compiler is about to need as much
	awaitPackages()
	if len(generated.Imports) > 0 {
		if err := w.Complete("./ext", generated.Imports); err != nil {
			return Result{}, err
		}
	}
	if err := checkCPUAtImport(g, tools.compiler, w.Dir, generated.Files); err != nil {
		return Result{}, err
	}
	library, err := compile(w, tools.compiler, flags, o.symbols())
	if err != nil {
		return Result{}, err
	}
	needs, err := wheel.Inspect(library, tools.compiler.Machine)
	if err != nil {
		return Result{}, err
	}
	pythonTag, abiTag, suffix := tools.target.ABI(tools.compiler.OS)
	files := map[string][]byte{name + "/_ext" + suffix: library}
	for path, data := range generated.Files {
		files[name+"/"+path] = data
	}
	if err := noteSources(identify(name, files, tools.flags.IsOn("race")), w, g); err != nil {
		return Result{}, err
	}
	if o.ImportTimeout > 0 && !tools.canImport && len(needs.Undefined) > 0 {
		cause := fmt.Sprintf(undefinedSymbol, needs.Undefined[0])
		return Result{}, fmt.Errorf("%s was built, but could not be imported: %s", name, cause)
	}
	if o.ImportTimeout > 0 && tools.canImport {
		module := strings.TrimSuffix(name+"."+apiModule, ".__init__")
		o.Progress("importing " + module)
		check := smokeTest{module, modulesOf(module, packages), files}
		if o.IsLocal { // only the extension can end the process, and compiling the rest would take a tenth of the build
			check = smokeTest{module, []string{name + "._ext"}, map[string][]byte{name + "/_ext" + suffix: library}}
		}
		if err := check.run(tools.target, filepath.Join(w.Dir, "_site"), o.ImportTimeout); err != nil {
			return Result{}, err
		}
	}
	manifest := wheel.Manifest{
		Name:         name,
		Version:      version,
		Summary:      layout.summary(),
		Tag:          pythonTag + "-" + abiTag + "-" + needs.Tag,
		APIModule:    apiModule,
		Requires:     generated.Requires,
		LocalModules: w.LocalModules(),
	}
	contents := wheel.Contents{Manifest: manifest, Files: files}
	if o.IsLocal {
		contents.Watched, err = w.Watched()
		contents.Watched.Files = append(contents.Watched.Files, g.EnvFile)
		return Result{Contents: contents, Report: generated.Report}, err
	}
	if len(needs.Libraries) > 0 {
		o.Progress(fmt.Sprintf(
			"warning: the wheel will not load on a machine without %s; to put that in the wheel, run `%s` on it",
			strings.Join(needs.Libraries, ", "), needs.Bundler))
	}
	contents.Licences, err = licences(w, tools, o.Progress)
	return Result{Contents: contents, Report: generated.Report}, err
}
