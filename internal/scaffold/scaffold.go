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
// entries, such as .git and .venv, and none of those is overwritten.
func Write(dir, pythonCommand string) (Project, error) {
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
	p := Project{Name: name, GoVersion: ours.Mod.Go.Version, GonumVersion: ours.Version(sources.Gonum)}
	files, err := p.files(ours)
	if err != nil {
		return Project{}, err
	}
	if _, err := toolchain.Output(ours.Script(python.Executable, "sources", filepath.Join(dir, carried))); err != nil {
		return Project{}, err
	}
	maps.DeleteFunc(files, func(name string, _ []byte) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
	return p, toolchain.WriteFiles(dir, files)
}

func (p Project) files(ours sources.Tree) (map[string][]byte, error) {
	parsed, err := template.ParseFS(templates, "template/*.tmpl")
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
