// Package sources gives access to the copy of this repository that travels with the command. Built
// extensions and new projects take our code from there, since it cannot be fetched by name.
package sources

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/mod/modfile"
)

const (
	// Module is the path of the module in a Tree.
	Module = "github.com/dlpackgo/dlpackgo"
	// Gopy and Gonum are the modules that generated code may import besides ours.
	Gopy  = "github.com/go-python/gopy"
	Gonum = "gonum.org/v1/gonum"
)

// roots and the filter in Files match those of python/dlpackgo_build/sources.py.
var roots = []string{"go.mod", "go.sum", "cmd", "internal", "pkg", "python/dlpackgo_build"}

// A Tree is a checkout, or the part of one that a wheel or a project carries.
type Tree struct {
	Dir string
	Mod *modfile.File
}

// Find opens the tree that the launcher names in DLPACKGO_SOURCES or, under `go run`, the checkout.
func Find() (Tree, error) {
	dir := os.Getenv("DLPACKGO_SOURCES")
	if dir == "" {
		_, file, _, _ := runtime.Caller(0)
		if !filepath.IsAbs(file) {
			return Tree{}, errors.New("cannot find dlpackgo's Go sources: set DLPACKGO_SOURCES to a checkout")
		}
		dir = filepath.Join(file, "..", "..", "..")
	}
	return Open(dir)
}

// Open opens the tree at dir.
func Open(dir string) (Tree, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Tree{}, err
	}
	file := filepath.Join(dir, "go.mod")
	text, err := os.ReadFile(file)
	if err != nil {
		return Tree{}, fmt.Errorf("opening dlpackgo's Go sources: %w", err)
	}
	mod, err := modfile.Parse(file, text, nil)
	if err != nil {
		return Tree{}, err
	}
	if mod.Module == nil || mod.Module.Mod.Path != Module || mod.Go == nil {
		return Tree{}, fmt.Errorf("%s does not hold dlpackgo's Go sources", dir)
	}
	return Tree{Dir: dir, Mod: mod}, nil
}

// Version returns the version of a module that the tree requires, or "".
func (t Tree) Version(module string) string {
	for _, r := range t.Mod.Require {
		if r.Mod.Path == module {
			return r.Mod.Version
		}
	}
	return ""
}

// Files lists what is needed to build the command and extensions, by slash path, in a fixed order.
func (t Tree) Files() ([]string, error) {
	var files []string
	for _, root := range roots {
		err := fs.WalkDir(os.DirFS(t.Dir), root, func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			base := entry.Name()
			skip := base == "testdata" || base == "__pycache__" ||
				strings.HasPrefix(base, ".") || strings.HasSuffix(base, "_test.go")
			switch {
			case skip && entry.IsDir():
				return fs.SkipDir
			case !skip && !entry.IsDir():
				files = append(files, name)
			}
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", t.Dir, err)
		}
	}
	return files, nil
}

// Read returns a file that Files lists.
func (t Tree) Read(name string) ([]byte, error) {
	return fs.ReadFile(os.DirFS(t.Dir), name)
}

// HeaderHash returns a digest of every C header in the tree.
func (t Tree) HeaderHash() (string, error) {
	files, err := t.Files()
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	for _, name := range files {
		if path.Ext(name) != ".h" {
			continue
		}
		text, err := t.Read(name)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(hash, "%s %x\n", name, sha256.Sum256(text))
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:12]), nil
}
