// Package workspace prepares the private Go module in which an extension is generated and compiled.
// That module sees the user's code and dependencies, and changes none of the user's files.
package workspace

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/dlpackgo/dlpackgo/internal/inputs"
	"github.com/dlpackgo/dlpackgo/internal/snippet"
	"github.com/dlpackgo/dlpackgo/internal/sources"
	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

// A Config says which packages to prepare a module for.
type Config struct {
	Packages []string      // directories, import paths with an optional @version, and patterns; any may end in =module
	Imports  []string      // the same without =module, for packages that are linked but not bound
	Snippet  *snippet.File // if not nil, a package to bind that is built as if it were part of the module in Cwd
	Cwd      string        // absolute; where Packages and the user's module are looked up
	Variant  string        // builds of the same packages that differ in this get separate directories
	GoRoot   string
	Env      []string        // for go commands in the module
	Flags    toolchain.Flags // the user's GOFLAGS
	Sources  sources.Tree
	Progress func(step string)
}

// A Workspace is a prepared module, which is this process's alone until Close.
type Workspace struct {
	Dir         string
	Module      string
	Packages    []Package         // sorted by path
	Imports     []string          // the paths of the packages that are linked but not bound
	Homes       map[string]string // the =module of each package that has one, or of the path at which a pattern starts
	Env         []string          // for go commands in the module
	LinkerFlags string            // what the user's -ldflags say for the packages

	config   Config
	project  project
	targets  []target          // one for each argument
	bound    []target          // one for each package
	imported []target          // one for each of Imports
	overlay  map[string]string // the file that stands in for each go.mod
	links    map[string]string // the real directory behind each link, by slash path below Dir
	packages []listed          // the bound packages and their dependencies
	lock     *flock.Flock
}

// Open prepares the module, fetching what the packages need. Its directory is the same on every
// run, which keeps Go's build cache useful.
func Open(c Config) (*Workspace, error) {
	targets, user, err := findTargets(c)
	if err != nil {
		return nil, err
	}
	homes, err := homesOf(targets)
	if err != nil {
		return nil, err
	}
	dir, err := makeDirectory(targets, user, c.Variant)
	if err != nil {
		return nil, err
	}
	// Until the packages are known, the module has a name that no pattern matches.
	w := &Workspace{Dir: dir, Module: "dlpackgo.invalid", Homes: homes, config: c, project: user, targets: targets}
	w.links, w.overlay = map[string]string{}, map[string]string{}
	if w.lock, err = lock(filepath.Join(dir, "lock"), c.Progress); err != nil {
		return nil, err
	}
	if err := w.prepare(); err != nil {
		w.Close()
		return nil, w.Explain(adviseOnToolchain(err))
	}
	return w, nil
}

func (w *Workspace) prepare() error {
	if w.config.Snippet != nil {
		if err := w.addSnippet(); err != nil {
			return err
		}
	}
	// The flags depend on the module's overlay and on the bound packages, and each step needs those known so far.
	for _, step := range []func() error{w.writeModule, w.choose, w.resolve} {
		if err := w.setFlags(); err != nil {
			return err
		}
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (w *Workspace) setFlags() error {
	flags, linker, err := w.goFlags()
	if err != nil {
		return err
	}
	overlay, err := w.overlayFlags()
	if err != nil {
		return err
	}
	goflags, err := toolchain.Join(append(flags, overlay...)...)
	w.Env, w.LinkerFlags = append(slices.Clip(w.config.Env), "GOFLAGS="+goflags), linker
	return err
}

// LocalModules returns the directories of the user's modules that have a bound package.
func (w *Workspace) LocalModules() (dirs []string) {
	for _, m := range w.project.modules {
		if slices.ContainsFunc(w.Packages, func(p Package) bool { return p.Module == m.path() }) {
			dirs = append(dirs, m.dir)
		}
	}
	return dirs
}

// ModuleDirectories returns the real directory of each module that the packages use, by its path.
func (w *Workspace) ModuleDirectories() map[string]string {
	dirs := map[string]string{}
	for _, p := range w.packages {
		if p.Module != nil && dirs[p.Module.Path] == "" {
			dirs[p.Module.Path] = w.RealPaths(p.Module.Dir)
		}
	}
	return dirs
}

// Profiles returns the files of profile-guided optimisation that lie beside the bound packages.
func (w *Workspace) Profiles() (files []string) {
	for _, p := range w.Packages {
		found, _ := w.lookUp(p.Path)
		file := filepath.Join(found.Dir, inputs.Profile)
		if _, err := os.Stat(file); err == nil {
			files = append(files, file)
		}
	}
	return files
}

// Close lets other builds of the same package go on.
func (w *Workspace) Close() error { return w.lock.Close() }

// Go runs a go command in the module and returns its standard output.
func (w *Workspace) Go(args ...string) ([]byte, error) {
	return toolchain.RunGo(w.Dir, w.Env, args...)
}

func makeDirectory(targets []target, user project, variant string) (string, error) {
	var paths []string
	for _, t := range targets {
		paths = append(paths, cmp.Or(t.path, t.arg))
	}
	slices.Sort(paths)
	key := append(slices.Compact(paths), variant)
	for _, m := range user.modules {
		key = append(key, m.dir)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", key))
	label := cmp.Or(strings.Trim(path.Base(fixedPart(key[0])), "."), "packages")
	return toolchain.CacheDir("build", fmt.Sprintf("%s-%x", label, sum[:8]))
}

// lock takes a lock that the system drops if the process dies.
func lock(name string, progress func(string)) (*flock.Flock, error) {
	file := flock.New(name, flock.SetPermissions(0o666))
	taken, err := file.TryLock()
	if err == nil && !taken {
		progress("waiting for another build of this package")
		err = file.Lock()
	}
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", name, err)
	}
	return file, nil
}
