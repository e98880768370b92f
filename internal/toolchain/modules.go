package toolchain

import (
	"cmp"
	"os"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

// ReadGoMod parses a go.mod file.
func ReadGoMod(file string) (*modfile.File, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return modfile.Parse(file, text, nil)
}

// PlaceholderVersion returns a version at which to require a module that a directory replaces. The go command
// wants its major number to match the module's path even so.
func PlaceholderVersion(modulePath string) string {
	_, suffix, _ := module.SplitPathVersion(modulePath)
	return cmp.Or(module.PathMajorPrefix(suffix), "v0") + ".0.0"
}

// HasDomain reports whether an import path starts with a host name, without which the go command cannot fetch it.
func HasDomain(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return strings.Contains(first, ".")
}
