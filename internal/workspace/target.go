package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/dlpackgo/dlpackgo/internal/sources"
	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

// A target is what a PKG argument means.
type target struct {
	arg      string
	path     string // an import path, or a pattern of them; "" for a pattern of directories
	query    string // what followed the @, if anything
	standard bool
	local    bool     // it belongs to the user or to us, and so must never be fetched
	walked   []string // the import paths of the directories that it names; nil unless it names directories
	start    string   // the import path of the package, or that at which the pattern starts
	home     string   // what followed the =, if anything
	isImport bool     // it is to be linked, but not bound
}

func (t target) isPattern() bool { return t.path == "" || t.walked == nil && hasWildcard(t.path) }

// versioned returns the import path with its query, if it has one.
func (t target) versioned() string { return strings.TrimSuffix(t.path+"@"+t.query, "@") }

// findTargets reads the PKG arguments, and returns them with the one project that they are built in:
// that of the user's own packages among them, or else that of the current directory.
func findTargets(c Config) ([]target, project, error) {
	var targets []target
	var user, current project
	var owner string // the argument that chose user
	if c.Snippet != nil {
		var err error
		if current, err = findProject(c.Cwd, c); err != nil {
			return nil, project{}, err
		}
		path := snippetModule
		targets = append(targets, target{arg: path, path: path, walked: []string{path}, start: path})
	}
	for i, word := range slices.Concat(c.Packages, c.Imports, c.snippetImports()) {
		arg, home, err := cutHome(word, c.Cwd)
		isImport := i >= len(c.Packages)
		if err == nil && isImport && home != "" {
			err = fmt.Errorf("--import %s: a package that is only imported has no Python module", word)
		}
		if err != nil {
			return nil, project{}, err
		}
		t, p, err := findTarget(arg, c)
		t.home = home
		t.isImport = isImport
		switch {
		case err != nil:
			return nil, project{}, err
		case t.standard:
		case t.walked == nil && !p.provides(t.path):
			current = p
		case owner == "":
			user, owner = p, arg
		case !sameFile(p.file, user.file):
			return nil, project{}, fmt.Errorf("%s is built with %s, and %s with %s: "+
				"a wheel needs one set of versions, so list both modules in a go.work", owner, user.file, arg, p.file)
		}
		targets = append(targets, t)
	}
	if owner == "" {
		user = current
	}

	for i := range targets {
		t := &targets[i]
		t.local = t.walked != nil || user.provides(t.path) || overlaps(t.path, sources.Module)
		if t.query != "" && (t.standard || t.local) {
			return nil, project{}, fmt.Errorf("%s is built from the files on this machine: leave out @%s",
				t.path, t.query)
		}
		if t.query != "" || !t.standard && !t.local && !user.vendors(t.path) {
			// What is fetched may need packages and versions that the vendor directory lacks.
			user.vendorDir, user.vendored = "", nil
		}
	}
	return targets, user, nil
}

// cutHome splits PKG=module. An import path has no =, but the path of a directory may.
func cutHome(word, cwd string) (arg, home string, err error) {
	at := strings.LastIndex(word, "=")
	if at < 0 || strings.ContainsAny(word[at:], `/\`) || isDirectory(absolute(cwd, word)) {
		return word, "", nil
	}
	if at == len(word)-1 {
		return "", "", fmt.Errorf("%s names no module: write %s. for the top level", word, word)
	}
	return word[:at], word[at+1:], nil
}

func homesOf(targets []target) (map[string]string, error) {
	homes := map[string]string{}
	for _, t := range targets {
		switch earlier := homes[t.start]; {
		case t.home == "":
		case t.start == "":
			return nil, fmt.Errorf("%s=%s: the pattern starts outside any Go module", t.arg, t.home)
		case earlier != "" && earlier != t.home:
			return nil, fmt.Errorf("%s cannot be both the module %s and the module %s", t.start, earlier, t.home)
		default:
			homes[t.start] = t.home
		}
	}
	return homes, nil
}

// findTarget reads one argument. As for the go command, a word that names both a standard package
// and a directory is the package.
func findTarget(arg string, c Config) (target, project, error) {
	if arg == "" {
		return target{}, project{}, errors.New(`the package is empty: give a directory, such as ".", or an import path`)
	}
	path, query, versioned := strings.Cut(arg, "@")
	standard := !modfile.IsDirectoryPath(arg) && !toolchain.HasDomain(path) &&
		holds(filepath.Join(c.GoRoot, "src"), path)
	existsHere := hasGoFiles(absolute(c.Cwd, arg)) || !versioned && holds(c.Cwd, arg)
	if modfile.IsDirectoryPath(arg) || !standard && existsHere {
		return directoryTarget(arg, c)
	}
	if module.CheckImportPath(strings.ReplaceAll(path, wildcard, "x")) != nil || fixedPart(path) == "" {
		return target{}, project{}, fmt.Errorf("%q is neither a directory of Go files nor an import path", arg)
	}
	t := target{arg: arg, path: path, query: query, standard: standard, start: fixedPart(path)}
	if standard {
		return t, project{}, nil
	}
	p, err := findProject(c.Cwd, c)
	return t, p, err
}

func directoryTarget(arg string, c Config) (target, project, error) {
	dir := absolute(c.Cwd, arg)
	pattern := hasWildcard(arg) && !hasGoFiles(dir)
	if pattern {
		dir = absolute(c.Cwd, fixedPart(filepath.ToSlash(arg)))
	}
	if !isDirectory(dir) {
		return target{}, project{}, fmt.Errorf("%s is not a directory", dir)
	}
	if !pattern && !hasGoFiles(dir) {
		return target{}, project{}, fmt.Errorf("%s has no Go files", dir)
	}
	p, err := findProject(dir, c)
	if err != nil {
		return target{}, project{}, err
	}
	path, ok := p.importPath(dir)
	if !ok && (!pattern || p.work == nil) {
		return target{}, project{}, fmt.Errorf("%s is in no Go module: run `go mod init NAME` there", dir)
	}
	if pattern {
		walked, err := p.walk(dir, relative(dir, absolute(c.Cwd, arg)))
		return target{arg: arg, walked: walked, start: path}, p, err
	}
	return target{arg: arg, path: path, walked: []string{path}, start: path}, p, checkImportable(path, dir)
}

func checkImportable(path, dir string) error {
	if err := module.CheckImportPath(path); err != nil {
		return fmt.Errorf("the package in %s cannot be imported: %w", dir, err)
	}
	return nil
}

// modulePath names the build module. It lies below one of the bound packages, so it may import every
// internal package that this one may, and this one too.
func modulePath(bound []target) (string, error) {
	depth := func(t target) int {
		if t.standard {
			return -1
		}
		return len(importersOf(t.path))
	}
	home := slices.MaxFunc(bound, func(a, b target) int { return cmp.Compare(depth(a), depth(b)) })
	if home.standard {
		return "dlpackgo.invalid/" + home.path, nil
	}
	for _, t := range bound {
		if depth(t) > 0 && !within(home.path, importersOf(t.path)) {
			return "", fmt.Errorf("no Go package may import both %s and %s, "+
				"which are internal to different directories: move one, or build two wheels", home.path, t.path)
		}
	}
	return home.path + "/dlpackgobuild", nil
}

// importersOf returns the path below which an internal package may be imported, and "" for any other.
func importersOf(importPath string) string {
	return importPath[:max(0, strings.LastIndex(importPath+"/", "/internal/"))]
}

// holds reports whether root has a package, or the directory in which a pattern starts.
func holds(root, path string) bool {
	if hasWildcard(path) {
		return fixedPart(path) != "" && isDirectory(filepath.Join(root, fixedPart(path)))
	}
	return hasGoFiles(filepath.Join(root, path))
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func hasGoFiles(dir string) bool {
	if filepath.Base(dir) == wildcard { // which Windows takes for its parent
		return false
	}
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return !e.IsDir() && strings.HasSuffix(e.Name(), ".go")
	})
}
