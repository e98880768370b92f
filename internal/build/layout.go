package build

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
	"github.com/dlpackgo/dlpackgo/internal/generate"
	"github.com/dlpackgo/dlpackgo/internal/workspace"
)

// topLevel is the module in PKG=module that stands for the Python package itself.
const topLevel = "."

// A layout is how Go packages make up one Python package.
type layout struct {
	packages []workspace.Package
	homes    map[string]string // the modules that the user has chosen, by import path
	prefix   string            // the whole elements that all the packages' paths start with
}

func layoutOf(packages []workspace.Package, homes map[string]string) layout {
	shared := strings.Split(packages[0].Path, "/")
	for _, p := range packages[1:] {
		elements, n := strings.Split(p.Path, "/"), 0
		for n < min(len(shared), len(elements)) && shared[n] == elements[n] {
			n++
		}
		shared = shared[:n]
	}
	return layout{packages, homes, strings.Join(shared, "/")}
}

// modules gives each package its Python module. Packages share one only where the user has chosen so.
func (l layout) modules() ([]generate.Package, error) {
	for _, path := range slices.Sorted(maps.Keys(l.homes)) {
		if err := checkModule(l.homes[path]); err != nil {
			return nil, fmt.Errorf("%s=%s: %w", path, l.homes[path], err)
		}
	}
	var modules []generate.Package
	unchosen := map[string]string{} // the package of each module that the user has not named
	for _, p := range l.packages {
		m := generate.Package{Path: p.Path, Module: l.moduleOf(p), DefaultModule: moduleBelow("", l.prefix, p.Path)}
		modules = append(modules, m)
		if l.homes[p.Path] != "" {
			continue
		}
		if rival := unchosen[m.Module]; rival != "" {
			return nil, fmt.Errorf("%s and %s would both be the submodule %s: name another, as in %s=other",
				rival, p.Path, m.Module, p.Path)
		}
		unchosen[m.Module] = p.Path
	}
	slices.SortStableFunc(modules, func(a, b generate.Package) int { return strings.Compare(a.Module, b.Module) })
	return modules, nil
}

// moduleOf names a package after the nearest one above it that has a chosen module, or else by its path below the
// prefix. Beside a library that has been given its place, the user's own code starts from its Go module.
func (l layout) moduleOf(p workspace.Package) string {
	for above := p.Path; above != "."; above = path.Dir(above) {
		if home := l.homes[above]; home != "" {
			return moduleBelow(strings.TrimPrefix(home, topLevel), above, p.Path)
		}
	}
	if len(l.homes) > 0 && p.IsUsers && len(l.prefix) < len(p.Module) {
		return moduleBelow("", p.Module, p.Path)
	}
	return moduleBelow("", l.prefix, p.Path)
}

// moduleBelow returns the module of an import path, given that of the prefix which it starts with.
func moduleBelow(module, prefix, importPath string) string {
	for element := range strings.FieldsFuncSeq(importPath[len(prefix):], func(r rune) bool { return r == '/' }) {
		name := identifier(element)
		if isReserved(module, name) {
			name += "_"
		}
		module = strings.TrimPrefix(module+"."+name, ".")
	}
	return module
}

// isReserved reports whether a module needs some name for itself.
func isReserved(module, name string) bool {
	return name == "__init__" || module == "" && (name == "runtime" || name == "_ext")
}

func checkModule(module string) error {
	if module == topLevel {
		return nil
	}
	parent := ""
	for name := range strings.SplitSeq(module, ".") {
		if name == "" || identifier(name) != name {
			return errors.New("want a Python module such as io or text.html, or . for the top level")
		}
		if isReserved(parent, name) {
			return fmt.Errorf("the name %s is reserved", name)
		}
		parent = name
	}
	return nil
}

var (
	notInIdentifier = regexp.MustCompile(`\W`)
	majorVersions   = regexp.MustCompile(`([/.]v[0-9]+)+$`)
)

// identifier makes a name that Python can import from an element of an import path.
func identifier(element string) string {
	name := notInIdentifier.ReplaceAllString(element, "_")
	if '0' <= name[0] && name[0] <= '9' {
		name = "_" + name
	}
	return analyse.Unreserved(name)
}

// name returns what the Python package is named after.
func (l layout) name() (string, error) {
	if main := l.main(); len(main) == 1 {
		return main[0].Name, nil
	}
	if i := slices.IndexFunc(l.packages, func(p workspace.Package) bool { return p.Path == l.prefix }); i >= 0 {
		return l.packages[i].Name, nil
	}
	if l.prefix == "" {
		return "", errors.New("the packages have no common prefix to name the wheel after: choose a name with --name")
	}
	return identifier(path.Base(majorVersions.ReplaceAllString(l.prefix, ""))), nil
}

// main returns the packages that the wheel stands for: those that the user has put at the top level, or else all.
func (l layout) main() []workspace.Package {
	isElsewhere := func(p workspace.Package) bool { return l.homes[p.Path] != topLevel }
	if top := slices.DeleteFunc(slices.Clone(l.packages), isElsewhere); len(top) > 0 {
		return top
	}
	return l.packages
}

// version is that of the released Go module which has all the main packages, and 0.0.0 for any other code.
func (l layout) version() string {
	main := l.main()
	first := main[0]
	if slices.ContainsFunc(main, func(p workspace.Package) bool { return p.Module != first.Module }) ||
		!semver.IsValid(first.Version) || semver.Prerelease(first.Version) != "" {
		return "0.0.0"
	}
	return strings.TrimPrefix(semver.Canonical(first.Version), "v")
}

func (l layout) summary() string {
	if len(l.packages) == 1 {
		return "Python bindings for the Go package " + l.prefix
	}
	summary := fmt.Sprintf("Python bindings for %d Go packages", len(l.packages))
	if l.prefix != "" {
		summary += " in " + l.prefix
	}
	return summary
}
