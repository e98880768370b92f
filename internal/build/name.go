package build

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

// A name must also do for a distribution and in C symbols, so it is narrower than an identifier.
var namePattern = regexp.MustCompile(`^_*[A-Za-z][A-Za-z0-9_]*$`)

// CheckName reports why an installed package of this name could not be imported by python.
func CheckName(name string, python toolchain.Python) error {
	switch {
	case !namePattern.MatchString(name):
		return fmt.Errorf("%q is not a valid Python package name: "+
			"use ASCII letters, digits and underscores, and start with a letter", name)
	case slices.Contains(python.Keywords, name):
		return fmt.Errorf("%q is a Python keyword", name)
	case slices.Contains(python.StandardModules, name):
		return fmt.Errorf("%q would be hidden by Python's own module of that name", name)
	}
	return nil
}

// chooseName returns the name that the user gave, or else the default one.
func chooseName(given string, l layout, python toolchain.Python) (string, error) {
	if given != "" {
		return given, nil
	}
	name, err := l.name()
	if err != nil {
		return "", err
	}
	name = DefaultName(name, python)
	if err := CheckName(name, python); err != nil {
		return "", fmt.Errorf("%w; choose another with --name", err)
	}
	return name, nil
}

// DefaultName returns the Python name for a Go package name, clear of Python's own modules.
func DefaultName(goPackageName string, python toolchain.Python) string {
	name := analyse.Unreserved(goPackageName)
	if slices.Contains(python.Keywords, name) || slices.Contains(python.StandardModules, name) {
		return "go_" + name
	}
	return name
}
