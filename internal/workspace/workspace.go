// Package workspace prepares the private Go module in which an extension is generated and compiled.
// That module sees the user's code and dependencies, and changes none of the user's files.
package workspace

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/dlpackgo/dlpackgo/internal/sources"
	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

// A Config says which package to prepare a module for.
type Config struct {
	Package  string // a directory, or an import path with an optional @version
	Cwd      string // absolute; where Package and the user's module are looked up
	Variant  string // builds of one package that differ in this get separate directories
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
	Package     Package
	Env         []string // for go commands in the module
	LinkerFlags string   // what the user's -ldflags say for the package

	config  Config
	target  target
	overlay map[string]string // the file that stands in for each go.mod
	links   map[string]string // the real directory behind each link, by slash path below Dir
	lock    *os.File
}

// Open prepares the module, fetching what the package needs. Its directory is the same on every
// run, which keeps Go's build cache useful.
func Open(c Config) (*Workspace, error) {
	t, err := findTarget(c)
	if err != nil {
		return nil, err
	}
	dir, err := makeDirectory(t, c.Variant)
	if err != nil {
		return nil, fmt.Errorf("%w: set DLPACKGO_CACHE to a writable directory", err)
	}
	w := &Workspace{Dir: dir, Module: t.modulePath(), config: c, target: t}
	w.links, w.overlay = map[string]string{}, map[string]string{}
	if w.lock, err = lock(filepath.Join(dir, "lock"), c.Progress); err != nil {
		return nil, err
	}
	if err := w.prepare(); err != nil {
		w.Close()
		return nil, w.Explain(err)
	}
	return w, nil
}

func (w *Workspace) prepare() error {
	t, c := w.target, w.config
	flags, linker, err := t.goFlags(c.Flags, c.Cwd)
	if err != nil {
		return err
	}
	w.LinkerFlags = linker
	if err := w.setFlags(flags); err != nil {
		return err
	}
	if err := w.writeModule(t.project, c.Sources); err != nil {
		return err
	}
	overlay, err := w.overlayFlags()
	if err != nil {
		return err
	}
	if err := w.setFlags(append(flags, overlay...)); err != nil {
		return err
	}
	w.Package, err = w.resolve(t, c.Sources, c.Progress)
	return err
}

func (w *Workspace) setFlags(flags []string) error {
	goflags, err := toolchain.Join(flags...)
	w.Env = append(slices.Clip(w.config.Env), "GOFLAGS="+goflags)
	return err
}

// Close lets other builds of the same package go on.
func (w *Workspace) Close() error { return w.lock.Close() }

// Go runs a go command in the module and returns its standard output.
func (w *Workspace) Go(args ...string) ([]byte, error) {
	return toolchain.RunGo(w.Dir, w.Env, args...)
}

func makeDirectory(t target, variant string) (string, error) {
	cache := os.Getenv("DLPACKGO_CACHE")
	if cache == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		cache = filepath.Join(user, "dlpackgo")
	}
	key := []string{t.path, variant}
	for _, m := range t.project.modules {
		key = append(key, m.dir)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", key))
	dir, err := filepath.Abs(filepath.Join(cache, "build", fmt.Sprintf("%s-%x", path.Base(t.path), sum[:8])))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// lock takes a lock that the system drops if the process dies.
func lock(name string, progress func(string)) (*os.File, error) {
	file, err := os.OpenFile(name, os.O_CREATE|os.O_RDWR, 0o666)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == syscall.EWOULDBLOCK {
		progress("waiting for another build of this package")
	}
	for err == syscall.EWOULDBLOCK || err == syscall.EINTR {
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("locking %s: %w", name, err)
	}
	return file, nil
}
