// Package sources gives access to the copy of this repository that travels with the command. Built
// extensions and new projects take our code from there, since it cannot be fetched by name.
package sources

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"

	"golang.org/x/mod/modfile"
)

const (
	// Module is the path of the module in a Tree.
	Module = "github.com/dlpackgo/dlpackgo"
	// Gonum is the module that generated code may import besides ours.
	Gonum = "gonum.org/v1/gonum"
)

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

// Script returns the command that runs a module of the tree's package dlpackgo_build, without site-packages.
func (t Tree) Script(python, module string, args ...string) *exec.Cmd {
	const run = "import runpy, sys; sys.path.insert(0, sys.argv.pop(1)); " +
		"runpy.run_module(sys.argv.pop(1), run_name='__main__')"
	searchPath := filepath.Join(t.Dir, "python")
	command := []string{"-B", "-P", "-S", "-Xutf8", "-c", run, searchPath, "dlpackgo_build." + module}
	return exec.Command(python, append(command, args...)...)
}

// HeaderHash returns a digest of the C headers that extensions are built with.
func (t Tree) HeaderHash() (string, error) {
	hash, tree := sha256.New(), os.DirFS(t.Dir)
	err := fs.WalkDir(tree, "pkg", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".h" || path.Base(name)[0] == '.' {
			return err
		}
		text, err := fs.ReadFile(tree, name)
		fmt.Fprintf(hash, "%s %x\n", name, sha256.Sum256(text))
		return err
	})
	return fmt.Sprintf("%x", hash.Sum(nil)[:12]), err
}
