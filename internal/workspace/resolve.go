package workspace

import (
	"cmp"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/sources"
	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

const importerFile = "importer.go"

// A Package is a Go package to bind.
type Package struct {
	Path    string
	Name    string
	Module  string // "" for a standard package
	Version string // of its module, or "" if the files are local or standard
	IsUsers bool   // its module is the user's own
}

// choose fetches the versions that the arguments ask for, and settles which packages are bound.
func (w *Workspace) choose() (err error) {
	if pinned := w.pinned(); len(pinned) > 0 {
		if err := w.fetch(pinned...); err != nil {
			return err
		}
	}
	for _, t := range w.targets {
		matches := []target{t}
		if t.isPattern() {
			if matches, err = w.expand(t); err != nil {
				return err
			}
		}
		if t.isImport {
			w.imported = append(w.imported, matches...)
		} else {
			w.bound = append(w.bound, matches...)
		}
	}
	// If a package was named in several ways, one with a version sorts first and is the one that is kept.
	slices.SortFunc(w.bound, func(a, b target) int {
		return cmp.Or(strings.Compare(a.path, b.path), strings.Compare(b.query, a.query))
	})
	w.bound = slices.CompactFunc(w.bound, func(a, b target) bool { return a.path == b.path })
	w.imported = slices.DeleteFunc(w.imported, func(t target) bool {
		return slices.ContainsFunc(w.bound, func(bound target) bool { return bound.path == t.path })
	})
	if w.Module, err = modulePath(w.linked()); err != nil {
		return err
	}
	_, err = w.Go("mod", "edit", "-module="+w.Module)
	return err
}

// linked returns a target for each package that the user has asked for, bound or not.
func (w *Workspace) linked() []target { return slices.Concat(w.bound, w.imported) }

// resolve completes go.mod until it can build the linked packages. It fetches those and gonum, but no
// other import that the user's go.mod lacks: that may be a typing error or a private name.
func (w *Workspace) resolve() (err error) {
	if err := w.writeImporter(); err != nil {
		return err
	}
	for fetched := []string{}; ; {
		if w.packages, err = w.list("-deps", "."); err != nil {
			return err
		}
		query := w.toFetch()
		if query == "" || slices.Contains(fetched, query) {
			break
		}
		if err := w.fetch(query); err != nil {
			return err
		}
		fetched = append(fetched, query)
	}

	var defaults []string
	for _, t := range w.linked() {
		p, ok := w.lookUp(t.path)
		switch {
		case !ok || p.unprovided():
			return fmt.Errorf("there is no package %s", t.path)
		case p.Name == "main":
			return fmt.Errorf("%s is a program, which cannot be imported: "+
				"move the functions to a package that is not named main", t.path)
		case t.isImport:
			w.Imports = append(w.Imports, t.path)
			continue
		case p.Module != nil && w.project.file == "" && !t.local:
			defaults = append(defaults, godebugDefault(p.Module.GoVersion))
		}
		w.Packages = append(w.Packages, p.describe(w.project))
	}
	if err := failures(w.packages); err != nil {
		return err
	}
	if err := w.mendSearchPaths(w.packages); err != nil {
		return err
	}
	if len(defaults) > 0 {
		// Outside any module, the packages' own modules set the defaults, as for `go install PKG@version`.
		_, err = w.Go("mod", "edit", "-godebug=default="+slices.MaxFunc(defaults, version.Compare))
	}
	return err
}

// Complete adds to go.mod and go.sum what a package of the private module needs for imports that the bound
// packages lack. The versions are those that the modules in use already ask for.
func (w *Workspace) Complete(name string, imports []string) error {
	for _, path := range imports {
		if w.project.vendorDir != "" && toolchain.HasDomain(path) && !within(path, sources.Module) &&
			!w.project.provides(path) && !w.project.vendors(path) {
			return fmt.Errorf("the bindings need %s, which is not in %s: "+
				"add `import _ %q` to your code, and vendor again", path, w.project.vendorDir, path)
		}
	}
	packages, err := w.listWith("-mod=mod", "-deps", name)
	if err != nil {
		return err
	}
	return failures(packages)
}

func (w *Workspace) lookUp(path string) (listed, bool) {
	i := slices.IndexFunc(w.packages, func(p listed) bool { return p.ImportPath == path })
	if i < 0 {
		return listed{}, false
	}
	return w.packages[i], true
}

// pinned returns the arguments that have a version.
func (w *Workspace) pinned() (queries []string) {
	for _, t := range w.targets {
		if t.query != "" && !slices.Contains(queries, t.versioned()) {
			queries = append(queries, t.versioned())
		}
	}
	return queries
}

// fetch runs `go get`. The pinned versions go with every query, so that one which would move them fails.
func (w *Workspace) fetch(queries ...string) error {
	w.config.Progress("fetching " + strings.Join(queries, " "))
	_, err := w.Go(slices.Concat([]string{"get"}, queries, w.pinned())...)
	return err
}

// fetchable reports whether a target may be fetched if go.mod does not provide it.
func (t target) fetchable() bool { return t.query == "" && !t.local && toolchain.HasDomain(t.path) }

// latest returns the query for a package or a pattern that go.mod does not provide.
func (w *Workspace) latest(path string) string {
	if within(path, sources.Gonum) {
		return sources.Gonum + "@" + w.config.Sources.Version(sources.Gonum)
	}
	return path + "@latest"
}

// toFetch returns a query that would supply missing packages, or "". Gonum comes last, since another
// module may bring its own version.
func (w *Workspace) toFetch() (query string) {
	for _, p := range w.packages {
		switch {
		case !p.unprovided():
		case within(p.ImportPath, sources.Gonum):
			query = w.latest(p.ImportPath)
		case slices.ContainsFunc(w.linked(), func(t target) bool { return t.path == p.ImportPath && t.fetchable() }):
			return w.latest(p.ImportPath)
		}
	}
	return query
}

// noToolchain matches the ways in which the go command says that it cannot have the Go that a module asks for.
var noToolchain = regexp.MustCompile(`requires go >= |download go1|cannot find "go1`)

func adviseOnToolchain(err error) error {
	if !noToolchain.MatchString(err.Error()) {
		return err
	}
	return fmt.Errorf("%w\na go or toolchain line asks for a newer Go: "+
		"install it (https://go.dev/dl/), or let Go download it with GOTOOLCHAIN=auto", err)
}

// writeImporter stands in for the generated code. The go command makes go.mod complete only for
// what the module's own packages import.
func (w *Workspace) writeImporter() error {
	source := []byte("package importer\n\n")
	for _, t := range w.linked() {
		source = fmt.Appendf(source, "import _ %q\n", t.path)
	}
	return os.WriteFile(filepath.Join(w.Dir, importerFile), source, 0o666)
}

func (p listed) describe(user project) Package {
	described := Package{Path: p.ImportPath, Name: p.Name}
	if m := p.Module; m != nil {
		described.Module, described.Version = m.Path, m.Version
		described.IsUsers = user.owns(m.Path)
		vendored := slices.ContainsFunc(user.vendored, func(v vendored) bool { return v.path == m.Path })
		if m.Replace != nil && !vendored {
			described.Version = m.Replace.Version
		}
	}
	return described
}
