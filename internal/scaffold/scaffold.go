// Package scaffold writes a new project. The project carries dlpackgo's sources, so it builds on a
// machine that has no dlpackgo, wherever it is moved.
package scaffold

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/dlpackgo/dlpackgo/internal/build"
	"github.com/dlpackgo/dlpackgo/internal/sources"
	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

// carried is where a project keeps our sources. The go command's ./... leaves out such a name.
const carried = "_dlpackgo"

//go:embed template
var templates embed.FS

// A Project is what the templates are filled with. Only checked names get into it.
type Project struct {
	Name         string // of the Go package and the Python package
	GoVersion    string
	GonumVersion string
	Wrapped      []Wrapped // the packages of someone else's that it binds, if any
	Required     []string  // the import paths that keep modules in its go.mod
}

// A template's place in the project is its name without .tmpl, but for these.
func (p Project) places() map[string]string {
	return map[string]string{
		"gitattributes": ".gitattributes",
		"gitignore":     ".gitignore",
		"wheels.yml":    ".github/workflows/wheels.yml",
		"init.py":       "python/" + p.Name + "/__init__.py",
		"test_lib.py":   "tests/test_lib.py",
	}
}

// Write creates a project in dir, named after it. The directory may exist if it has only hidden
// entries, such as .git and .venv, and none of those is overwritten. wrap has the values of --wrap.
func Write(dir, pythonCommand string, wrap []string) (Project, error) {
	ours, err := sources.Find()
	if err != nil {
		return Project{}, err
	}
	python, err := toolchain.FindPython(pythonCommand)
	if err != nil {
		return Project{}, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return Project{}, err
	}
	name, err := projectName(filepath.Base(dir), python)
	if err != nil {
		return Project{}, err
	}
	if err := checkEmpty(dir); err != nil {
		return Project{}, err
	}
	p := Project{
		Name: name, GoVersion: ours.Mod.Go.Version, GonumVersion: ours.Version(sources.Gonum),
		Required: []string{sources.Module + "/pkg/dlpack", sources.Gonum + "/mat"},
	}
	if p.Wrapped, err = readWrapped(wrap); err != nil {
		return Project{}, err
	}
	undo := undoer(dir)
	if err := p.write(dir, ours, python); err != nil {
		return Project{}, errors.Join(err, undo())
	}
	return p, nil
}

// undoer returns a function that removes whatever has been added to dir by then, so that the user can try again.
func undoer(dir string) func() error {
	before, missing := os.ReadDir(dir)
	return func() error {
		if missing != nil {
			return os.RemoveAll(dir)
		}
		after, err := os.ReadDir(dir)
		for _, entry := range after {
			if !slices.ContainsFunc(before, func(old os.DirEntry) bool { return old.Name() == entry.Name() }) {
				err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
			}
		}
		return err
	}
}

func (p Project) write(dir string, ours sources.Tree, python toolchain.Python) error {
	files, err := p.files(ours)
	if err != nil {
		return err
	}
	if _, err := toolchain.Output(ours.Script(python.Executable, "sources", filepath.Join(dir, carried))); err != nil {
		return err
	}
	maps.DeleteFunc(files, func(name string, _ []byte) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
	if err := toolchain.WriteFiles(dir, files); err != nil || p.Wrapped == nil {
		return err
	}
	return p.addWrapped(dir, ours)
}

// addWrapped puts the wrapped packages in go.mod, and imports them so that they stay there.
func (p Project) addWrapped(dir string, ours sources.Tree) error {
	paths, err := addRequirements(dir, p.Wrapped)
	if err != nil {
		return err
	}
	p.Required = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Required, paths))))
	files, err := p.files(ours)
	if err != nil {
		return err
	}
	if err := toolchain.WriteFiles(dir, map[string][]byte{"require.go": files["require.go"]}); err != nil {
		return err
	}
	// Now that something imports them, this takes away their comment "indirect".
	_, err = toolchain.RunGo(dir, environ(), "list", "-mod=mod", "-e", "-tags=require", ".")
	return err
}

func (p Project) files(ours sources.Tree) (map[string][]byte, error) {
	patterns := []string{"template/*.tmpl"}
	if p.Wrapped != nil {
		patterns = append(patterns, "template/wrap/*.tmpl") // these take the place of those with the same names
	}
	parsed, err := template.ParseFS(templates, patterns...)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, t := range parsed.Templates() {
		var text bytes.Buffer
		if err := t.Execute(&text, p); err != nil {
			return nil, err
		}
		name := strings.TrimSuffix(t.Name(), ".tmpl")
		files[cmp.Or(p.places()[name], name)] = text.Bytes()
	}
	if p.Wrapped != nil {
		delete(files, "lib_test.go")
	}
	files["go.sum"], err = os.ReadFile(filepath.Join(ours.Dir, "go.sum"))
	return files, err
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// projectName makes a name that Go, Python and pip all accept from that of a directory.
func projectName(base string, python toolchain.Python) (string, error) {
	name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(base), "_"), "_")
	err := build.CheckName(name, python)
	switch {
	case name == "":
		err = errors.New("it has no ASCII letter")
	case token.IsKeyword(name) || name == "main" || name == "init":
		err = fmt.Errorf("%q is reserved in Go", name)
	case name == "dlpackgo":
		err = errors.New("it would replace dlpackgo itself")
	}
	if err != nil {
		return "", fmt.Errorf("cannot name a project after the directory %q: %w", base, err)
	}
	return name, nil
}

func checkEmpty(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			return fmt.Errorf("%s is not empty: name a new directory", dir)
		}
	}
	return nil
}
