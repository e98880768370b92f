package build

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
	"github.com/dlpackgo/dlpackgo/internal/generate"
	"github.com/dlpackgo/dlpackgo/internal/workspace"
)

// A layout is how Go packages make up one Python package.
type layout struct {
	packages []workspace.Package
	prefix   string // the whole elements that all their paths start with
}

func layoutOf(packages []workspace.Package) layout {
	shared := strings.Split(packages[0].Path, "/")
	for _, p := range packages[1:] {
		elements, n := strings.Split(p.Path, "/"), 0
		for n < min(len(shared), len(elements)) && shared[n] == elements[n] {
			n++
		}
		shared = shared[:n]
	}
	return layout{packages, strings.Join(shared, "/")}
}

// modules names each package by its path below the prefix.
func (l layout) modules() ([]generate.Package, error) {
	var modules []generate.Package
	for _, p := range l.packages {
		var names []string
		belowPrefix := strings.TrimPrefix(p.Path, l.prefix)
		for element := range strings.FieldsFuncSeq(belowPrefix, func(r rune) bool { return r == '/' }) {
			name := identifier(element)
			if name == "__init__" || names == nil && (name == "runtime" || name == "_ext") {
				name += "_"
			}
			names = append(names, name)
		}
		modules = append(modules, generate.Package{Path: p.Path, Module: strings.Join(names, ".")})
	}
	slices.SortStableFunc(modules, func(a, b generate.Package) int { return strings.Compare(a.Module, b.Module) })
	for i, m := range modules[1:] {
		if m.Module == modules[i].Module {
			return nil, fmt.Errorf("%s and %s would both be the submodule %s: leave one out",
				modules[i].Path, m.Path, m.Module)
		}
	}
	return modules, nil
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
	if i := slices.IndexFunc(l.packages, func(p workspace.Package) bool { return p.Path == l.prefix }); i >= 0 {
		return l.packages[i].Name, nil
	}
	if l.prefix == "" {
		return "", errors.New("the packages have no common prefix to name the wheel after: choose a name with --name")
	}
	return identifier(path.Base(majorVersions.ReplaceAllString(l.prefix, ""))), nil
}

// version is that of the released Go module which has all the packages, and 0.0.0 for any other code.
func (l layout) version() string {
	first := l.packages[0]
	if slices.ContainsFunc(l.packages, func(p workspace.Package) bool { return p.Module != first.Module }) ||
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
