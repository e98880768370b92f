package workspace

import (
	"errors"
	"regexp"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

// goFlags returns the GOFLAGS that do in the private module what the user's do to `go test PKG` in
// cwd, and the linker's flags apart, since the build adds to them.
func (t target) goFlags(user toolchain.Flags, cwd string) (flags []string, linker string, err error) {
	for _, flag := range user {
		switch flag.Name {
		case "mod", "modfile": // findProject has acted on them
		case "buildvcs", "json", "cover", "covermode", "coverpkg": // they only report
		case "overlay":
			if flag.Value != "" {
				return nil, "", errors.New("GOFLAGS has -overlay, whose files the build would not see: " +
					"write them into the module, and leave the flag out")
			}
		case "ldflags":
			patterns, value := t.scope(flag.Value, cwd)
			for _, pattern := range patterns {
				if t.matches(pattern) {
					linker = value
				}
			}
		case "gcflags", "asmflags":
			patterns, value := t.scope(flag.Value, cwd)
			for _, pattern := range patterns {
				flags = append(flags, "-"+flag.Name+"="+pattern+"="+value)
			}
		case "pgo":
			if flag.Value != "auto" && flag.Value != "off" {
				flag.Value = absolute(cwd, flag.Value)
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
func (t target) scope(value, cwd string) (patterns []string, flags string) {
	value = strings.TrimSpace(value)
	pattern, flags, scoped := strings.Cut(value, "=")
	if !scoped || strings.HasPrefix(value, "-") {
		return []string{t.path}, value
	}
	pattern = strings.TrimSpace(pattern)
	if pattern != "work" && !modfile.IsDirectoryPath(pattern) {
		return []string{pattern}, flags
	}
	dir, below := strings.CutSuffix(absolute(cwd, pattern), "/...")
	if path, ok := t.project.importPath(absolute(cwd, pattern)); ok && pattern != "work" {
		patterns = append(patterns, path)
	}
	for _, m := range t.project.modules {
		if pattern == "work" || below && inside(m.dir, dir) {
			patterns = append(patterns, m.path()+"/...")
		}
	}
	return patterns, flags
}

// matches reports whether a pattern of import paths has the target.
func (t target) matches(pattern string) bool {
	if pattern == "all" || pattern == "std" {
		return pattern == "all" || t.standard
	}
	pattern, below := strings.CutSuffix(pattern, "/...")
	expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\.\.\.`, ".*")
	if below {
		expression += "(/.*)?"
	}
	matched, _ := regexp.MatchString("^"+expression+"$", t.path)
	return matched
}
