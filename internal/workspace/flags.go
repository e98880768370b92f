package workspace

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// goFlags returns the GOFLAGS that do in the private module what the user's do to `go test PKG...`,
// and the linker's flags apart, since the build adds to them.
func (w *Workspace) goFlags() (flags []string, linker string, err error) {
	for _, flag := range w.config.Flags {
		switch flag.Name {
		case "mod", "modfile": // findProject has acted on them
		case "buildvcs", "json", "cover", "covermode", "coverpkg": // they only report
		case "overlay":
			if flag.Value != "" {
				return nil, "", errors.New("GOFLAGS has -overlay, whose files the build would not see: " +
					"write them into the module, and leave the flag out")
			}
		case "ldflags":
			patterns, value := w.scope(flag.Value)
			for _, pattern := range patterns {
				if slices.ContainsFunc(w.bound, func(t target) bool { return t.matches(pattern) }) {
					linker = value
				}
			}
		case "gcflags", "asmflags":
			patterns, value := w.scope(flag.Value)
			for _, pattern := range patterns {
				flags = append(flags, "-"+flag.Name+"="+pattern+"="+value)
			}
		case "pgo":
			if flag.Value != "auto" && flag.Value != "off" {
				flag.Value = absolute(w.config.Cwd, flag.Value)
			}
			fallthrough
		default:
			flags = append(flags, flag.String())
		}
	}
	return append(flags, "-mod=readonly", "-buildvcs=false"), linker, nil
}

// scope splits a value of the form [pattern=]flags. The patterns that it returns name the same
// packages from any directory and module.
func (w *Workspace) scope(value string) (patterns []string, flags string) {
	value = strings.TrimSpace(value)
	pattern, flags, scoped := strings.Cut(value, "=")
	if !scoped || strings.HasPrefix(value, "-") {
		for _, t := range w.bound {
			patterns = append(patterns, t.path)
		}
		return patterns, value
	}
	pattern = strings.TrimSpace(pattern)
	if pattern != "work" && !modfile.IsDirectoryPath(pattern) {
		return []string{pattern}, flags
	}
	cwd := w.config.Cwd
	dir, below := strings.CutSuffix(absolute(cwd, pattern), filepath.FromSlash("/..."))
	if path, ok := w.project.importPath(absolute(cwd, pattern)); ok && pattern != "work" {
		patterns = append(patterns, path)
	}
	for _, m := range w.project.modules {
		if pattern == "work" || below && inside(m.dir, dir) {
			patterns = append(patterns, m.path()+"/...")
		}
	}
	return patterns, flags
}

// matches reports whether a pattern of import paths matches the target.
func (t target) matches(pattern string) bool {
	if pattern == "all" || pattern == "std" {
		return pattern == "all" || t.standard
	}
	return match(pattern, t.path)
}
