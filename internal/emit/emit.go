// Package emit writes the sources for an analysed module, from the files in templates/. Users' text
// reaches them only through a quoting function, or as an identifier that Go has accepted.
package emit

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"text/template"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
)

//go:embed templates
var templates embed.FS

//go:embed python/_ext.pyi python/runtime/*.py
var support embed.FS

// Runtime returns the Python files that every built package carries, by path inside it.
func Runtime() (map[string][]byte, error) {
	files := map[string][]byte{"py.typed": {}}
	err := fs.WalkDir(support, "python", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[strings.TrimPrefix(path, "python/")], err = support.ReadFile(path)
		}
		return err
	})
	return files, err
}

func render(name string, functions template.FuncMap, data any) ([]byte, error) {
	t, err := template.New(name).Funcs(functions).ParseFS(templates, "templates/"+name)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if err := t.Execute(&out, data); err != nil {
		return nil, fmt.Errorf("generating %s: %w", name, err)
	}
	return out.Bytes(), nil
}

// visible returns the types that are not contexts.
func visible(types []*analyse.Type) (rest []*analyse.Type) {
	for _, t := range types {
		if t.Kind != analyse.Context {
			rest = append(rest, t)
		}
	}
	return rest
}

// isVariadic reports whether Python passes the last parameter as *args.
func isVariadic(fn *analyse.Function) bool { return fn.Instances[0].Variadic }
