package workspace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/sources"
)

// A Package is the Go package to bind.
type Package struct {
	Path    string
	Name    string
	Version string // of its module, or "" if the files are local or standard
}

// listed is what `go list` says about a package.
type listed struct {
	ImportPath, Name, Dir string

	CgoCPPFLAGS, CgoCFLAGS, CgoCXXFLAGS, CgoLDFLAGS []string

	Module *struct {
		Path, Version, GoVersion string
		Replace                  *struct{ Version string }
	}
	Error *struct{ Pos, Err string }
}

// unprovided reports that no module in go.mod has the package, as opposed to a failed download.
func (p listed) unprovided() bool {
	return p.says("cannot find module providing") || p.says("no required module provides")
}

func (p listed) unverified() bool { return p.says("missing go.sum entry") }

func (p listed) says(text string) bool { return p.Error != nil && strings.Contains(p.Error.Err, text) }

// resolve completes go.mod until it can build the target. It fetches the target and gonum, but no
// other import that the user's go.mod lacks: that may be a typing error or a private name.
func (w *Workspace) resolve(t target, ours sources.Tree, progress func(string)) (Package, error) {
	get := func(query string) error {
		progress("fetching " + query)
		_, err := w.Go("get", query)
		return err
	}
	if err := w.writeImporter(t.path); err != nil {
		return Package{}, err
	}
	if t.query != "" {
		if err := get(t.path + "@" + t.query); err != nil {
			return Package{}, adviseOnToolchain(err)
		}
	}
	packages, err := w.list()
	if query := t.toFetch(packages, ours); query != "" {
		if err = get(query); err == nil {
			packages, err = w.list()
		}
	}
	if err != nil {
		return Package{}, adviseOnToolchain(err)
	}

	i := slices.IndexFunc(packages, func(p listed) bool { return p.ImportPath == t.path })
	switch {
	case i < 0 || packages[i].unprovided():
		return Package{}, fmt.Errorf("there is no package %s", t.path)
	case packages[i].Name == "main":
		return Package{}, fmt.Errorf("%s is a program, which cannot be imported: "+
			"move the functions to a package that is not named main", t.path)
	}
	if err := failures(packages); err != nil {
		return Package{}, err
	}
	if err := w.mendSearchPaths(packages); err != nil {
		return Package{}, err
	}
	if m := packages[i].Module; m != nil && t.project.file == "" && !t.local() {
		// Outside any module, the package's own module sets the defaults, as for `go install PKG@version`.
		_, err = w.Go("mod", "edit", "-godebug=default="+godebugDefault(m.GoVersion))
	}
	return packages[i].describe(t.project), err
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

// toFetch returns the argument for a `go get` that would supply missing packages, or "".
func (t target) toFetch(packages []listed, ours sources.Tree) string {
	for _, p := range packages {
		switch {
		case !p.unprovided():
		case within(p.ImportPath, sources.Gonum):
			return sources.Gonum + "@" + ours.Version(sources.Gonum)
		case p.ImportPath == t.path && hasDomain(t.path) && !t.local():
			return t.path + "@latest"
		}
	}
	return ""
}

// writeImporter stands in for the generated code. The go command makes go.mod complete only for
// what the module's own packages import.
func (w *Workspace) writeImporter(path string) error {
	source := fmt.Appendf(nil, "package importer\n\nimport _ %q\n", path)
	return os.WriteFile(filepath.Join(w.Dir, "importer.go"), source, 0o666)
}

// list returns the target and its dependencies.
func (w *Workspace) list() ([]listed, error) {
	packages, err := w.listWith("-mod=readonly")
	if err != nil || slices.ContainsFunc(packages, listed.unverified) {
		// A go.mod need not list what its dependencies' other packages use. Before Go 1.17 it did
		// not list indirect requirements at all.
		return w.listWith("-mod=mod")
	}
	return packages, nil
}

func (w *Workspace) listWith(mode string) ([]listed, error) {
	const fields = "ImportPath,Name,Dir,CgoCPPFLAGS,CgoCFLAGS,CgoCXXFLAGS,CgoLDFLAGS,Module,Error"
	out, err := w.Go("list", mode, "-e", "-deps", "-json="+fields, ".")
	if err != nil {
		return nil, err
	}
	var packages []listed
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			return nil, fmt.Errorf("reading go list: %w", err)
		}
		packages = append(packages, p)
	}
	return packages, nil
}

func failures(packages []listed) error {
	var errs []error
	for _, p := range packages {
		if p.Error == nil {
			continue
		}
		message := p.Error.Err
		if p.unprovided() {
			message = "no required module has package " + p.ImportPath + ": check the path, or run `go get`"
		}
		if p.Error.Pos != "" && !strings.HasPrefix(p.Error.Pos, "importer.go:") {
			message = p.Error.Pos + ": " + message
		}
		errs = append(errs, errors.New(message))
	}
	return errors.Join(errs...)
}

func (p listed) describe(user project) Package {
	described := Package{Path: p.ImportPath, Name: p.Name}
	if m := p.Module; m != nil {
		described.Version = m.Version
		vendored := slices.ContainsFunc(user.vendored, func(v vendored) bool { return v.path == m.Path })
		if m.Replace != nil && !vendored {
			described.Version = m.Replace.Version
		}
	}
	return described
}
