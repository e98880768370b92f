package workspace

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

// A project is the user's module, or the modules of the user's go.work. It is only ever read.
type project struct {
	modules  []localModule
	replaces []replacement // a later one overrides an earlier one, as go.work overrides go.mod
	godebug  []*modfile.Godebug
	sums     []string // paths of checksum files, which need not exist
}

type localModule struct {
	dir string
	mod *modfile.File
}

func (m localModule) path() string { return m.mod.Module.Mod.Path }

// A replacement is a replace directive and the directory that its path is relative to.
type replacement struct {
	*modfile.Replace
	base string
}

// findProject returns the project that the go command uses in dir. Outside any module it is empty.
func findProject(dir string) (project, error) {
	// Asking where the files are must not start the download of a toolchain that they name.
	env := append(os.Environ(), "GO111MODULE=on", "GOTOOLCHAIN=local", "GOFLAGS=-mod=readonly")
	out, err := toolchain.RunGo(dir, env, "env", "-json", "GOMOD", "GOWORK")
	if err != nil {
		return project{}, err
	}
	var found struct{ GOMOD, GOWORK string }
	if err := json.Unmarshal(out, &found); err != nil {
		return project{}, fmt.Errorf("reading go env: %w", err)
	}
	inModule := found.GOMOD != "" && found.GOMOD != os.DevNull

	if found.GOWORK != "" && found.GOWORK != "off" {
		p, err := readWork(found.GOWORK)
		if err != nil {
			return project{}, err
		}
		listed := slices.ContainsFunc(p.modules, func(m localModule) bool {
			return sameFile(m.dir, filepath.Dir(found.GOMOD))
		})
		if listed || !inModule {
			return p, nil
		}
	}
	var p project
	if inModule {
		if err := p.add(filepath.Dir(found.GOMOD)); err != nil {
			return project{}, err
		}
		p.godebug = p.modules[0].mod.Godebug
	}
	return p, nil
}

func readWork(file string) (project, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return project{}, err
	}
	work, err := modfile.ParseWork(file, text, nil)
	if err != nil {
		return project{}, err
	}
	base := filepath.Dir(file)
	p := project{godebug: work.Godebug, sums: []string{file + ".sum"}}
	for _, use := range work.Use {
		if err := p.add(absolute(base, use.Path)); err != nil {
			return project{}, err
		}
	}
	for _, r := range work.Replace {
		p.replaces = append(p.replaces, replacement{r, base})
	}
	return p, nil
}

func (p *project) add(dir string) error {
	file := filepath.Join(dir, "go.mod")
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	mod, err := modfile.Parse(file, text, nil)
	if err != nil {
		return err
	}
	if mod.Module == nil {
		return fmt.Errorf("%s has no module line", file)
	}
	p.modules = append(p.modules, localModule{dir, mod})
	p.sums = append(p.sums, filepath.Join(dir, "go.sum"))
	for _, r := range mod.Replace {
		p.replaces = append(p.replaces, replacement{r, dir})
	}
	return nil
}

// importPath returns the import path of a directory, by the innermost module that holds it.
func (p project) importPath(dir string) (string, bool) {
	for root := dir; ; root = filepath.Dir(root) {
		for _, m := range p.modules {
			if sameFile(m.dir, root) {
				rel, _ := filepath.Rel(root, dir)
				return strings.TrimSuffix(m.path()+"/"+filepath.ToSlash(rel), "/."), true
			}
		}
		if root == filepath.Dir(root) {
			return "", false
		}
	}
}

// owns reports whether an import path lies below one of the project's modules.
func (p project) owns(importPath string) bool {
	return slices.ContainsFunc(p.modules, func(m localModule) bool { return within(importPath, m.path()) })
}

func within(importPath, module string) bool {
	return strings.HasPrefix(importPath+"/", module+"/")
}

func absolute(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
