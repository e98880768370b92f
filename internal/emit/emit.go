// Package emit writes the sources for an analysed module, from the files in templates/. Users' text
// reaches them only through a quoting function, or as an identifier that Go has accepted.
package emit

import (
	"bytes"
	"embed"
	"io/fs"
	"slices"
	"strings"
	"text/template"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/python"
)

//go:embed templates
var templates embed.FS

// Runtime returns the Python files that every built package carries, by path inside it. All but the table of functions
// are the same for every extension.
func Runtime(e *analyse.Extension) (map[string][]byte, error) {
	table, err := functionTable(e)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{"py.typed": {}, "runtime/_ops/_functions.py": table}
	err = fs.WalkDir(python.Runtime, "dlpackgo", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[strings.TrimPrefix(path, "dlpackgo/")], err = python.Runtime.ReadFile(path)
		}
		return err
	})
	return files, err
}

func parse(name string, functions template.FuncMap) *template.Template {
	return template.Must(template.New(name).Funcs(functions).ParseFS(templates, "templates/"+name))
}

func render(t *template.Template, data any) ([]byte, error) {
	var out bytes.Buffer
	err := t.Execute(&out, data)
	return out.Bytes(), err
}

// expand executes one of a mapping's templates, with the functions and the other templates of set. A failure is a
// fault in the mapping, and text/template makes an error of the panic.
func expand(set *template.Template, text string, t *analyse.Type) string {
	if set.Lookup(text) == nil {
		template.Must(set.New(text).Parse(text))
	}
	out, err := render(set.Lookup(text), t)
	if err != nil {
		panic(err)
	}
	return string(out)
}

// visible returns the types that Python sees.
func visible(types []*analyse.Type) []*analyse.Type {
	return slices.DeleteFunc(slices.Clone(types), func(t *analyse.Type) bool { return t.Memory == mapping.Hidden })
}
