package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/dlpackgo/dlpackgo/internal/sources"
)

// A target is what a PKG argument means.
type target struct {
	path     string // import path
	query    string // what followed the @, if anything
	standard bool
	project  project
}

// findTarget reads the PKG argument. As for the go command, a word that names both a standard
// package and a directory is the package.
func findTarget(c Config) (target, error) {
	arg := c.Package
	if arg == "" {
		return target{}, errors.New("the package is empty: give a directory, such as \".\", or an import path")
	}
	dir := absolute(c.Cwd, arg)
	if strings.Contains(arg, "...") && !hasGoFiles(dir) {
		return target{}, fmt.Errorf("%s is a pattern: a wheel is built from one package", arg)
	}
	if modfile.IsDirectoryPath(arg) {
		return directoryTarget(dir, c)
	}

	path, query, versioned := strings.Cut(arg, "@")
	standard := !hasDomain(path) && hasGoFiles(filepath.Join(c.GoRoot, "src", path))
	if !standard && hasGoFiles(dir) {
		return directoryTarget(dir, c)
	}
	if err := module.CheckImportPath(path); err != nil {
		return target{}, fmt.Errorf("%q is neither a directory of Go files nor an import path", arg)
	}
	t := target{path: path, query: query, standard: standard}
	if !standard {
		var err error
		if t.project, err = findProject(c.Cwd, c); err != nil {
			return target{}, err
		}
	}
	if versioned && (standard || t.local()) {
		return target{}, fmt.Errorf("%s is built from the files on this machine: leave out @%s", path, query)
	}
	if versioned || !t.local() && !t.project.vendors(path) {
		// What is fetched may need packages and versions that the vendor directory lacks.
		t.project.vendorDir, t.project.vendored = "", nil
	}
	return t, nil
}

func directoryTarget(dir string, c Config) (target, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return target{}, fmt.Errorf("%s is not a directory", dir)
	}
	if !hasGoFiles(dir) {
		return target{}, fmt.Errorf("%s has no Go files", dir)
	}
	p, err := findProject(dir, c)
	if err != nil {
		return target{}, err
	}
	path, ok := p.importPath(dir)
	if !ok {
		return target{}, fmt.Errorf("%s is in no Go module: run `go mod init NAME` there", dir)
	}
	if err := module.CheckImportPath(path); err != nil {
		return target{}, fmt.Errorf("the package in %s cannot be imported: %w", dir, err)
	}
	return target{path: path, project: p}, nil
}

// local reports whether the package belongs to the user or to us, and so must never be fetched.
func (t target) local() bool {
	return t.project.owns(t.path) || within(t.path, sources.Module)
}

// modulePath names the build module. Below the bound package it may import every internal package
// that the bound package may, and the bound package too.
func (t target) modulePath() string {
	if t.standard {
		return "dlpackgo.invalid/" + t.path
	}
	return t.path + "/dlpackgobuild"
}

func hasDomain(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return strings.Contains(first, ".")
}

func hasGoFiles(dir string) bool {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() && strings.HasSuffix(entry.Name(), ".go") {
			return true
		}
	}
	return false
}
