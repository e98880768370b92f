package build

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/inputs"
	"github.com/dlpackgo/dlpackgo/internal/workspace"
)

var isSource = regexp.MustCompile(`\.(go|[chsS]|cc|cpp|py|sh|json|ya?ml|toml)$`).MatchString

// licences returns the notices of all that is linked into the extension, by their names in the wheel.
func licences(w *workspace.Workspace, tools tools, warn func(string)) (map[string][]byte, error) {
	modules, err := w.Linked("./ext")
	if err != nil {
		return nil, err
	}
	found := map[string][]byte{}
	for _, m := range modules {
		before := len(found)
		for _, dir := range m.Dirs {
			if err := addNotices(found, os.DirFS(m.Root), dir, m.Path); err != nil {
				return nil, fmt.Errorf("reading the licence of %s: %w", m.Path, err)
			}
		}
		if len(found) == before && !m.IsLocal {
			warn(fmt.Sprintf("warning: %s has no licence file in %s, so the wheel has none for it",
				m.Path, w.RealPaths(m.Root)))
		}
	}
	for name, file := range tools.compiler.Licences {
		if found[name], err = os.ReadFile(file); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// addNotices adds the notices in one directory of a module to found, under their paths in the module after prefix.
func addNotices(found map[string][]byte, module fs.FS, dir, prefix string) error {
	entries, err := fs.ReadDir(module, dir)
	for _, entry := range entries {
		if err != nil || !inputs.IsNotice(entry.Name()) {
			continue
		}
		err = fs.WalkDir(module, path.Join(dir, entry.Name()), func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if code, _ := fs.Glob(module, name+"/*.go"); code != nil || entry.Name() == "testdata" {
				return fs.SkipDir // this is a Go package about licences, or its tests' data
			}
			if !entry.IsDir() && !isSource(name) && !strings.ContainsAny(name, "\r\n") {
				found[path.Join(prefix, name)], err = fs.ReadFile(module, name)
			}
			return err
		})
	}
	return err
}
