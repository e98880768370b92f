package workspace

import (
	"path/filepath"
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/inputs"
	"github.com/dlpackgo/dlpackgo/internal/sources"
)

// Watched is what tells an editable install or a load whether its build is out of date. All paths are absolute.
type Watched struct {
	Files    []string            `json:"files"`
	Patterns map[string][]string `json:"patterns"` // by directory, globs of files that would count if added
}

// Watched returns what the build reads of the files that the user can edit, wherever those lie.
func (w *Workspace) Watched() (Watched, error) {
	all := Watched{Patterns: map[string][]string{}}
	if w.project.file != "" {
		all.Files = append(all.Files, w.project.file)
	}
	for _, p := range w.packages {
		if !p.isEditable() || slices.Contains([]string{w.Module, sources.Module, snippetModule}, p.Module.Path) {
			continue
		}
		dir := filepath.Clean(w.RealPaths(p.Dir))
		needs, err := inputs.Read(dir)
		if err != nil {
			return Watched{}, err
		}
		all.Files = append(all.Files, needs.Files...)
		all.Files = append(all.Files, filepath.Join(w.RealPaths(p.Module.Dir), "go.mod"))
		all.Patterns[dir] = append([]string{"*.go"}, needs.Embedded...)
	}
	slices.Sort(all.Files)
	all.Files = slices.Compact(all.Files)
	return all, nil
}

// isEditable reports whether a package is in a directory of the user's, and not in Go's own or its cache of modules.
func (p listed) isEditable() bool {
	return p.Module != nil && p.Module.Replace != nil && p.Module.Replace.Version == ""
}
