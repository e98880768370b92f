// Style reports Go code that packs too much into one statement or one line.
//
// Usage:
//
//	go run ./scripts/style DIRECTORY...
//
// It reads every Go file below the directories, except those in testdata, tests/fixtures and hidden directories.
// The exit status is 1 if it reports anything, and 2 if it cannot read or parse a file.
package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

func main() {
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

func run(dirs []string, stdout, stderr io.Writer) (status int) {
	if len(dirs) == 0 {
		fmt.Fprintln(stderr, "usage: style DIRECTORY...")
		return 2
	}
	for _, dir := range dirs {
		findings, err := checkTree(dir)
		if err != nil {
			fmt.Fprintln(stderr, "style:", err)
			return 2
		}
		for _, f := range findings {
			fmt.Fprintf(stdout, "%s:%d: %s\n", f.file, f.line, f.message)
			status = 1
		}
	}
	return status
}

func checkTree(root string) ([]finding, error) {
	var all []finding
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && path != root && isExempt(path) {
			return filepath.SkipDir
		}
		if entry.IsDir() || filepath.Ext(path) != ".go" {
			return nil
		}
		source, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		findings, err := checkFile(path, source)
		all = append(all, findings...)
		return err
	})
	return all, err
}

// isExempt reports whether a directory is hidden or holds the inputs of tests, which imitate users' code.
func isExempt(dir string) bool {
	name := filepath.Base(dir)
	isFixtures := name == "fixtures" && filepath.Base(filepath.Dir(dir)) == "tests"
	return name == "testdata" || isFixtures || strings.HasPrefix(name, ".")
}
