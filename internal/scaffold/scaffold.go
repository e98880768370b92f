// Package scaffold writes a new project. The project carries dlpackgo's sources, so it builds on a
// machine that has no dlpackgo, wherever it is moved.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"go/token"
	"io/fs"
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

// layout maps each template to its place in the project.
var layout = map[string]string{
	"README.md.tmpl":      "README.md",
	"gitignore.tmpl":      ".gitignore",
	"go.mod.tmpl":         "go.mod",
	"lib.go.tmpl":         "lib.go",
	"lib_test.go.tmpl":    "lib_test.go",
	"pyproject.toml.tmpl": "pyproject.toml",
	"require.go.tmpl":     "require.go",
	"test_lib.py.tmpl":    "tests/test_lib.py",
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
	for name, data := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if _, err := os.Lstat(path); err == nil {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return Project{}, err
		}
		if err := os.WriteFile(path, data, 0o666); err != nil {
			return Project{}, err
		}
	}
	return p, nil
}

func (p Project) files(ours sources.Tree) (map[string][]byte, error) {
	parsed, err := template.ParseFS(templates, "template/*.tmpl")
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for source, name := range layout {
		var text bytes.Buffer
		if err := parsed.ExecuteTemplate(&text, source, p); err != nil {
			return nil, err
		}
		files[name] = text.Bytes()
	}
	names, err := ours.Files()
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if files[carried+"/"+name], err = ours.Read(name); err != nil {
			return nil, err
		}
	}
	files["go.sum"] = files[carried+"/go.sum"]
	return files, nil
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
