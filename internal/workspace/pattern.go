package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const wildcard = "..."

func hasWildcard(pattern string) bool { return strings.Contains(pattern, wildcard) }

// fixedPart returns the whole elements before a pattern's first wildcard, or all of a plain path.
func fixedPart(pattern string) string {
	before, _, found := strings.Cut(pattern, wildcard)
	if !found {
		return pattern
	}
	dir, _ := path.Split(before)
	return strings.TrimSuffix(dir, "/")
}

// match reports whether a pattern matches a path, by the go command's rules.
func match(pattern, name string) bool {
	pattern, below := strings.CutSuffix(pattern, "/"+wildcard)
	expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), regexp.QuoteMeta(wildcard), ".*")
	if below {
		expression += "(/.*)?"
	}
	matched, _ := regexp.MatchString("^"+expression+"$", name)
	return matched
}

// overlaps reports whether an import path or a pattern reaches into a module.
func overlaps(pattern, module string) bool { return within(pattern, module) || match(pattern, module) }

// isInternal reports whether a relative path passes through an internal directory.
func isInternal(below string) bool { return strings.Contains("/"+below+"/", "/internal/") }

// walk returns the import paths of the directories of Go files below top that match a relative pattern. The go
// command cannot be asked: in the user's module it might fetch ours, and in the private one it does not follow links.
func (p project) walk(top, pattern string) ([]string, error) {
	paths := []string{}
	err := fs.WalkDir(os.DirFS(top), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		dir := filepath.Join(top, name)
		if name != "." && (isInternal(name) || p.hides(dir)) {
			return fs.SkipDir
		}
		if !match(pattern, name) || !hasGoFiles(dir) {
			return nil
		}
		if path, ok := p.importPath(dir); ok {
			paths = append(paths, path)
			return checkImportable(path, dir)
		}
		return nil
	})
	return paths, err
}

// hides reports whether the go command's wildcards stop at a directory.
func (p project) hides(dir string) bool {
	name := filepath.Base(dir)
	if name[0] == '.' || name[0] == '_' || name == "testdata" || name == "vendor" {
		return true
	}
	if _, nested := p.importPath(filepath.Dir(dir)); nested && exists(filepath.Join(dir, "go.mod")) {
		return true
	}
	for _, m := range p.modules {
		for _, ignore := range m.mod.Ignore {
			// A path that starts with ./ counts from the module's root, and any other at every depth.
			suffix := "/" + path.Clean(ignore.Path)
			if dir == filepath.Join(m.dir, suffix) || !strings.HasPrefix(ignore.Path, "./") && inside(dir, m.dir) &&
				strings.HasSuffix("/"+relative(m.dir, dir), suffix) {
				return true
			}
		}
	}
	return false
}

// expand returns a target for each package that a pattern matches and that can be bound on this platform.
func (w *Workspace) expand(t target) ([]target, error) {
	names := t.walked
	if names == nil {
		names = []string{t.path}
	}
	var found []listed
	var err error
	if len(names) > 0 {
		found, err = w.list("-find", names...)
	}
	if err == nil && len(found) == 0 && t.fetchable() {
		if err = w.fetch(w.latest(t.path)); err == nil {
			found, err = w.list("-find", names...)
		}
	}
	if err != nil {
		return nil, err
	}

	var matches []target
	for _, p := range found {
		switch {
		case p.ImportPath == t.path && p.Error != nil:
			return nil, errors.New(p.Error.Err)
		case p.Name == "main" || len(slices.Concat(p.GoFiles, p.CgoFiles, p.InvalidGoFiles)) == 0:
		case t.walked == nil && isInternal(strings.TrimPrefix(p.ImportPath, fixedPart(t.path))):
		default:
			one := t
			one.path = p.ImportPath
			matches = append(matches, one)
		}
	}
	if len(matches) == 0 {
		return nil, fmt.Errorf("%s matches no package: "+
			"a pattern leaves out programs, internal packages and nested modules", t.arg)
	}
	return matches, nil
}
