package workspace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/sources"
)

// listed is what `go list` says about a package.
type listed struct {
	ImportPath, Name, Dir string

	GoFiles, CgoFiles, InvalidGoFiles               []string
	CgoCPPFLAGS, CgoCFLAGS, CgoCXXFLAGS, CgoLDFLAGS []string

	Module *struct {
		Path, Version, GoVersion, Dir string
		Replace                       *struct{ Version string }
	}
	Error *struct{ Pos, Err string }
}

const listedFields = "ImportPath,Name,Dir,GoFiles,CgoFiles,InvalidGoFiles," +
	"CgoCPPFLAGS,CgoCFLAGS,CgoCXXFLAGS,CgoLDFLAGS,Module,Error"

// unprovided reports that no module in go.mod has the package, as opposed to a failed download.
func (p listed) unprovided() bool {
	return p.says("cannot find module providing") || p.says("no required module provides")
}

func (p listed) unverified() bool { return p.says("missing go.sum entry") }

func (p listed) says(text string) bool { return p.Error != nil && strings.Contains(p.Error.Err, text) }

// list returns the named packages: with their dependencies if depth is -deps, and alone if it is -find.
func (w *Workspace) list(depth string, names ...string) ([]listed, error) {
	packages, err := w.listWith("-mod=readonly", depth, names...)
	if err != nil || slices.ContainsFunc(packages, listed.unverified) {
		// A go.mod need not list what its dependencies' other packages use. Before Go 1.17 it did
		// not list indirect requirements at all.
		return w.listWith("-mod=mod", depth, names...)
	}
	return packages, nil
}

func (w *Workspace) listWith(mode, depth string, names ...string) ([]listed, error) {
	out, err := w.Go(append([]string{"list", mode, depth, "-e", "-json=" + listedFields, "--"}, names...)...)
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

// A Linked is a module, or Go itself, that has a package in a program.
type Linked struct {
	Path    string   // "go" for the standard library
	Root    string   // its directory
	Dirs    []string // those of the packages and all above them, as slash paths below Root
	IsLocal bool     // it is the user's or ours
}

// Linked returns what is in a program of the private module.
func (w *Workspace) Linked(program string) (modules []*Linked, err error) {
	packages, err := w.listWith("-mod=readonly", "-deps", program)
	byPath := map[string]*Linked{}
	for _, p := range packages {
		m := &Linked{Path: "go", Root: strings.TrimSuffix(p.Dir, filepath.FromSlash("/src/"+p.ImportPath))}
		if p.Module != nil {
			m = &Linked{Path: p.Module.Path, Root: p.Module.Dir}
			m.IsLocal = w.project.owns(m.Path) || m.Path == w.Module || m.Path == sources.Module
		}
		if byPath[m.Path] == nil {
			byPath[m.Path] = m
			modules = append(modules, m)
		}
		m = byPath[m.Path]
		for dir := relative(m.Root, p.Dir); !slices.Contains(m.Dirs, dir); dir = path.Dir(dir) {
			m.Dirs = append(m.Dirs, dir)
		}
	}
	return modules, err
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
		if p.Error.Pos != "" && !strings.HasPrefix(p.Error.Pos, importerFile+":") {
			message = p.Error.Pos + ": " + message
		}
		errs = append(errs, errors.New(message))
	}
	return errors.Join(errs...)
}
