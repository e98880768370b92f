package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/dlpackgo/dlpackgo/internal/sources"
	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

// A plan is the content of the build module's go.mod.
type plan struct {
	goVersion string
	requires  map[string]string
	replaces  map[module.Version]module.Version
}

func (p *plan) require(path, version string) {
	if semver.Compare(version, p.requires[path]) > 0 {
		p.requires[path] = version
	}
}

func (p *plan) requireGo(goVersion string) {
	if version.Compare("go"+goVersion, "go"+p.goVersion) > 0 {
		p.goVersion = goVersion
	}
}

// provide takes every version of a module from a directory, whatever the user's files say.
func (p *plan) provide(path, dir string) {
	p.dropReplaces(path)
	p.replaces[module.Version{Path: path}] = module.Version{Path: dir}
	p.requires[path] = cmp.Or(p.requires[path], toolchain.PlaceholderVersion(path))
}

func (p *plan) dropReplaces(path string) {
	maps.DeleteFunc(p.replaces, func(old, _ module.Version) bool { return old.Path == path })
}

// writeModule lays out go.mod, go.sum and the links afresh, so that no earlier build shows through.
func (w *Workspace) writeModule() error {
	user, ours := w.project, w.config.Sources
	for _, name := range []string{linksDir, importerFile} {
		if err := os.RemoveAll(filepath.Join(w.Dir, name)); err != nil {
			return err
		}
	}
	if err := w.writeSums(append(slices.Clip(user.sums), filepath.Join(ours.Dir, "go.sum"))); err != nil {
		return err
	}
	p := &plan{ours.Mod.Go.Version, map[string]string{}, map[module.Version]module.Version{}}
	if err := w.addProject(p, user); err != nil {
		return err
	}
	if err := w.addOurs(p, user, ours); err != nil {
		return err
	}
	return w.writeGoMod(p, user)
}

func (w *Workspace) addProject(p *plan, user project) error {
	add := w.addDependencies
	if user.vendorDir != "" {
		add = w.addVendor
	}
	if err := add(p, user); err != nil {
		return err
	}
	p.requireGo(user.goVersion)
	for i, m := range user.modules {
		goVersion := goVersionOr(m.mod.Go, defaultGoVersion)
		p.requireGo(goVersion)
		dir, err := w.link(fmt.Sprintf("user%d", i), m.dir)
		p.provide(m.path(), dir)
		switch {
		case err != nil:
		case user.vendorDir != "":
			err = w.overlayGoMod(dir, bareGoMod(m.path(), goVersion))
		case m.file != filepath.Join(m.dir, "go.mod"):
			err = w.overlayGoMod(dir, modfile.Format(m.mod.Syntax))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *Workspace) addDependencies(p *plan, user project) error {
	for i, r := range user.replaces {
		if r.Old.Version == "" && slices.ContainsFunc(user.replaces[:i], func(earlier replacement) bool {
			return earlier.Old.Path == r.Old.Path && earlier.base != r.base
		}) {
			p.dropReplaces(r.Old.Path)
		}
		p.replaces[r.Old] = r.New
		if r.New.Version == "" {
			dir, err := w.link(fmt.Sprintf("replace%d", i), absolute(r.base, r.New.Path))
			if err != nil {
				return err
			}
			p.replaces[r.Old] = module.Version{Path: dir}
		}
	}
	for _, m := range user.modules {
		for _, r := range m.mod.Require {
			p.require(r.Mod.Path, r.Mod.Version)
		}
	}
	return nil
}

// addOurs provides the run-time packages that match the generator. If the user's module is a
// checkout of ours, everything but those packages still comes from the checkout.
func (w *Workspace) addOurs(p *plan, user project, ours sources.Tree) error {
	entries := map[string]string{"internal": ours.Dir}
	for _, m := range user.modules {
		if m.path() == sources.Module {
			var err error
			if entries, err = entriesOf(m.dir); err != nil {
				return err
			}
		}
	}
	entries["pkg"], entries["python"] = ours.Dir, ours.Dir
	return w.linkWithoutRequirements(p, "dlpackgo", sources.Module, ours.Mod.Go.Version, entries)
}

func (w *Workspace) writeGoMod(p *plan, user project) error {
	mod := new(modfile.File)
	errs := []error{mod.AddModuleStmt(w.Module), mod.AddGoStmt(p.goVersion)}
	if user.toolchain != nil && version.Compare(user.toolchain.Name, "go"+p.goVersion) > 0 {
		errs = append(errs, mod.AddToolchainStmt(user.toolchain.Name))
	}
	if user.file != "" {
		errs = append(errs, mod.AddGodebug("default", godebugDefault(user.goVersion)))
	}
	for _, setting := range user.godebug {
		errs = append(errs, mod.AddGodebug(setting.Key, setting.Value))
	}
	for _, path := range slices.Sorted(maps.Keys(p.requires)) {
		mod.AddNewRequire(path, p.requires[path], false)
	}
	for _, m := range user.modules {
		for _, x := range m.mod.Exclude {
			errs = append(errs, mod.AddExclude(x.Mod.Path, x.Mod.Version))
		}
	}
	// Sorting puts a replacement of all versions first. Added later, it would drop the others.
	replaced := slices.Collect(maps.Keys(p.replaces))
	module.Sort(replaced)
	for _, old := range replaced {
		errs = append(errs, mod.AddReplace(old.Path, old.Version, p.replaces[old].Path, p.replaces[old].Version))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(w.Dir, "go.mod"), modfile.Format(mod.Syntax), 0o666)
}

// godebugDefault names the behaviour that a main module gets from its go line. The private module's own
// go line cannot say it, since it must be as new as ours.
func godebugDefault(goVersion string) string {
	return version.Lang("go" + cmp.Or(goVersion, defaultGoVersion))
}

func (w *Workspace) writeSums(files []string) error {
	var lines []string
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for line := range strings.Lines(string(text)) {
			lines = append(lines, strings.TrimSpace(line)+"\n")
		}
	}
	slices.Sort(lines)
	return os.WriteFile(filepath.Join(w.Dir, "go.sum"), []byte(strings.Join(slices.Compact(lines), "")), 0o666)
}
