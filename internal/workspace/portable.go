package workspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/dlpackgo/dlpackgo/internal/inputs"
	"github.com/dlpackgo/dlpackgo/internal/sources"
)

// A portable copy keeps the modules from outside the project in outsideDir. If the packages can then
// no longer be named as they were, entryFile says in which directory to build what. project.py reads it.
const (
	outsideDir = "_go_modules"
	entryFile  = outsideDir + "/entry.json"
)

// A tree is a directory of the user's from which packages are imported: a module, or vendor.
type tree struct {
	prefix string // of the import paths
	dir    string
}

// A portable is a copy that is being made.
type portable struct {
	root   string
	trees  []tree
	placed map[string]string // where each tree's directory goes
	files  map[string][]byte
}

// Portable returns every local file that building the packages needs, by its path in a copy of the
// directory root. That copy builds anywhere: modules from outside root are moved into it, and go.mod
// and go.work are rewritten to match. homes has the Python module of each bound package, as it is written after =.
func (w *Workspace) Portable(root string, homes map[string]string) (map[string][]byte, error) {
	user := w.project
	p := &portable{root: root, placed: map[string]string{}, files: map[string][]byte{}}
	if user.file == "" {
		return p.files, nil
	}
	if err := p.addModules(user); err != nil {
		return nil, err
	}
	var paths []string
	for _, listed := range w.packages {
		paths = append(paths, listed.ImportPath)
	}
	if err := p.addPackages(paths); err != nil {
		return nil, err
	}

	var err error
	main := user.modules[0].dir
	strays := slices.ContainsFunc(w.targets, func(t target) bool { return !filepath.IsLocal(t.arg) })
	if strays || user.work == nil && !inside(main, p.root) {
		p.files[entryFile], err = w.entry(p.placed[main], homes)
	}
	return p.files, err
}

// entry returns the text of entryFile.
func (w *Workspace) entry(directory string, homes map[string]string) ([]byte, error) {
	packages, imports := []string{}, []string{}
	for _, t := range w.bound {
		if len(w.Homes) > 0 {
			packages = append(packages, t.versioned()+"="+homes[t.path])
		} else {
			packages = append(packages, t.versioned())
		}
	}
	for _, t := range w.imported {
		imports = append(imports, t.versioned())
	}
	return json.Marshal(map[string]any{"directory": directory, "package": packages, "imports": imports})
}

// place gives a tree its directory in the copy, and takes its licence along.
func (p *portable) place(t tree) error {
	p.trees = append(p.trees, t)
	if _, ok := p.placed[t.dir]; ok {
		return nil
	}
	if inside(t.dir, p.root) {
		p.placed[t.dir] = relative(p.root, t.dir)
	} else {
		p.placed[t.dir] = fmt.Sprintf("%s/%d", outsideDir, len(p.placed))
	}
	entries, err := os.ReadDir(t.dir)
	for _, entry := range entries {
		if err == nil && !entry.IsDir() && inputs.IsNotice(entry.Name()) {
			err = p.add(t, filepath.Join(t.dir, entry.Name()))
		}
	}
	return err
}

// add copies a file that belongs to t, or that its C reaches by a relative path.
func (p *portable) add(t tree, file string) (err error) {
	if !inside(file, t.dir) && !(inside(t.dir, p.root) && inside(file, p.root)) {
		return fmt.Errorf("the C code in %s uses %s, which is outside its module, so an sdist could not be built: "+
			"move that file into the module, or reach it through a symbolic link there", t.dir, file)
	}
	p.files[filepath.Join(p.placed[t.dir], relative(t.dir, file))], err = os.ReadFile(file)
	return err
}

func (p *portable) addModules(user project) error {
	var errs []error
	for _, m := range user.modules {
		errs = append(errs, p.place(tree{m.path(), m.dir}))
	}
	for _, r := range user.replaces {
		t := tree{r.Old.Path, absolute(r.base, r.New.Path)}
		// A replacement that nothing uses need not exist. Our own module comes from the command.
		goMod := filepath.Join(t.dir, "go.mod")
		if exists(goMod) && r.New.Version == "" && t.prefix != sources.Module && user.vendorDir == "" {
			errs = append(errs, p.place(t), p.add(t, goMod))
		}
	}

	home := p.placed[user.modules[0].dir]
	if user.work != nil {
		base := filepath.Dir(user.file)
		home = "."
		if inside(base, p.root) && filepath.Base(user.file) == "go.work" {
			home = relative(p.root, base)
		}
		var paths []*modfile.Line
		for _, use := range user.work.Use {
			paths = append(paths, use.Syntax)
		}
		name := filepath.Join(home, "go.work")
		errs = append(errs, p.addRewritten(name, user.file, base, user.work.Syntax, paths, user.work.Replace),
			p.addIfThere(name+".sum", user.file+".sum"))
	}
	for _, m := range user.modules {
		name := filepath.Join(p.placed[m.dir], "go.mod")
		errs = append(errs, p.addRewritten(name, m.file, m.dir, m.mod.Syntax, nil, m.mod.Replace),
			p.addIfThere(sumsOf(name), sumsOf(m.file)))
	}
	if user.vendorDir != "" {
		vendor := tree{"", user.vendorDir}
		p.placed[vendor.dir] = filepath.Join(home, "vendor")
		errs = append(errs, p.place(vendor), p.add(vendor, filepath.Join(vendor.dir, "modules.txt")))
	}
	return errors.Join(errs...)
}

// addRewritten copies a go.mod or go.work to name. A directory is the last word of its line.
func (p *portable) addRewritten(
	name, file, base string, syntax *modfile.FileSyntax, lines []*modfile.Line, replaces []*modfile.Replace,
) (err error) {
	for _, r := range replaces {
		if r.New.Version == "" {
			lines = append(lines, r.Syntax)
		}
	}
	changed := false
	for _, line := range lines {
		word := &line.Token[len(line.Token)-1]
		old := *word
		if unquoted, err := strconv.Unquote(old); err == nil {
			old = unquoted
		}
		if to, ok := p.placed[absolute(base, old)]; ok {
			if path := relative(filepath.Dir(name), to); path != filepath.Clean(old) {
				if !modfile.IsDirectoryPath(path) {
					path = "./" + path
				}
				*word, changed = modfile.AutoQuote(path), true
			}
		}
	}
	if changed {
		p.files[name] = modfile.Format(syntax)
	} else {
		p.files[name], err = os.ReadFile(file)
	}
	return err
}

func (p *portable) addIfThere(name, file string) error {
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	p.files[name] = text
	return err
}

// addPackages adds the local ones among paths, and those that they import in other builds than this.
func (p *portable) addPackages(paths []string) error {
	seen := map[string]bool{}
	for len(paths) > 0 {
		path := paths[0]
		paths = paths[1:]
		if seen[path] {
			continue
		}
		seen[path] = true
		for _, t := range p.trees {
			dir := filepath.Join(t.dir, strings.TrimPrefix(path, t.prefix))
			if t.prefix != "" && !within(path, t.prefix) || !hasGoFiles(dir) || t.cedes(dir) {
				continue
			}
			needs, err := inputs.Read(dir)
			for _, file := range needs.Files {
				if err == nil {
					err = p.add(t, file)
				}
			}
			if err != nil {
				return err
			}
			paths = append(paths, needs.Imports...)
		}
	}
	return nil
}

// cedes reports whether dir belongs to another module, which is nested in t.
func (t tree) cedes(dir string) bool {
	for ; t.prefix != "" && dir != t.dir && inside(dir, t.dir); dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, "go.mod")) {
			return true
		}
	}
	return false
}

func inside(path, dir string) bool { return filepath.IsLocal(relative(dir, path)) }

// relative is filepath.Rel with slashes, for two absolute paths or two below one directory. It is "" for two drives.
func relative(base, path string) string {
	rel, _ := filepath.Rel(base, path)
	return filepath.ToSlash(rel)
}
