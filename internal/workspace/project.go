package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

// The go command takes these for the go line of a go.mod and of a go.work that have none.
const defaultGoVersion, defaultWorkVersion = "1.16", "1.18"

// A project is the user's module, or the modules of the user's go.work. It is only ever read.
type project struct {
	modules  []localModule
	replaces []replacement // a later one overrides an earlier one, as go.work overrides go.mod
	sums     []string      // paths of checksum files, which need not exist
	work     *modfile.WorkFile

	// The go.work, or else the one go.mod, and the lines that count only there.
	file      string
	goVersion string
	toolchain *modfile.Toolchain
	godebug   []*modfile.Godebug

	vendorDir string // "" unless it is in use
	vendored  []vendored
}

type localModule struct {
	dir  string
	file string // its go.mod, or what -modfile puts in its place
	mod  *modfile.File
}

func goVersionOr(line *modfile.Go, otherwise string) string {
	if line == nil {
		return otherwise
	}
	return line.Version
}

func sumsOf(goMod string) string { return strings.TrimSuffix(goMod, ".mod") + ".sum" }

func (m localModule) path() string { return m.mod.Module.Mod.Path }

// A replacement is a replace directive and the directory that its path is relative to.
type replacement struct {
	*modfile.Replace
	base string
}

// findProject returns the project that the go command uses in dir. Outside any module it is empty.
func findProject(dir string, c Config) (project, error) {
	p, err := readProject(dir, c)
	if err == nil && p.file != "" {
		err = p.readVendor(c.Flags.Value("mod"))
	}
	return p, err
}

func readProject(dir string, c Config) (project, error) {
	// Asking where the files are must not start the download of a toolchain that they name.
	env := append(os.Environ(), "GO111MODULE=on", "GOTOOLCHAIN=local", "GOFLAGS=-mod=readonly")
	found, err := toolchain.Settings(dir, env)
	if err != nil {
		return project{}, err
	}
	inModule := found.Mod != "" && found.Mod != os.DevNull

	if found.Work != "" && found.Work != "off" {
		p, err := readWork(found.Work)
		if err != nil {
			return project{}, err
		}
		listed := slices.ContainsFunc(p.modules, func(m localModule) bool {
			return sameFile(m.dir, filepath.Dir(found.Mod))
		})
		if listed || !inModule {
			return p, nil
		}
	}
	if !inModule {
		return project{}, nil
	}
	p, file := project{file: found.Mod}, found.Mod
	if other := c.Flags.Value("modfile"); other != "" {
		file = absolute(c.Cwd, other)
	}
	if err := p.add(filepath.Dir(found.Mod), file); err != nil {
		return project{}, err
	}
	mod := p.modules[0].mod
	p.goVersion = goVersionOr(mod.Go, defaultGoVersion)
	p.toolchain = mod.Toolchain
	p.godebug = mod.Godebug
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
	p := project{
		sums:      []string{file + ".sum"},
		work:      work,
		file:      file,
		goVersion: goVersionOr(work.Go, defaultWorkVersion),
		toolchain: work.Toolchain,
		godebug:   work.Godebug,
	}
	for _, use := range work.Use {
		dir := absolute(base, use.Path)
		if err := p.add(dir, filepath.Join(dir, "go.mod")); err != nil {
			return project{}, err
		}
	}
	for _, r := range work.Replace {
		p.replaces = append(p.replaces, replacement{r, base})
	}
	return p, nil
}

func (p *project) add(dir, file string) error {
	mod, err := toolchain.ReadGoMod(file)
	if err != nil {
		return err
	}
	if mod.Module == nil {
		return fmt.Errorf("%s has no module line", file)
	}
	p.modules = append(p.modules, localModule{dir, file, mod})
	p.sums = append(p.sums, sumsOf(file))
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
				return strings.TrimSuffix(m.path()+"/"+relative(root, dir), "/."), true
			}
		}
		if root == filepath.Dir(root) {
			return "", false
		}
	}
}

// owns reports whether a module is one of the project's own.
func (p project) owns(modulePath string) bool {
	return slices.ContainsFunc(p.modules, func(m localModule) bool { return m.path() == modulePath })
}

// provides reports whether an import path or a pattern reaches into one of the project's modules.
func (p project) provides(pattern string) bool {
	return slices.ContainsFunc(p.modules, func(m localModule) bool { return overlaps(pattern, m.path()) })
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
