// Package snippet makes a package of Go text, as in a notebook's cell. It adds the package clause and the imports that
// the text lacks, and leaves every line and column where it was.
package snippet

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/tools/imports"

	"github.com/dlpackgo/dlpackgo/internal/sources"
)

// defaultName is that of a package whose text gives none, or gives main, which could not be imported.
const defaultName = "cell"

// alwaysAtHand has the packages that any build can import, although goimports would not find them, or not reliably.
var alwaysAtHand = []string{
	sources.Module + "/pkg/dlpack",
	sources.Module + "/pkg/dlpack/dlgonum",
	sources.Module + "/pkg/dlpack/dlimage",
	sources.Gonum + "/floats",
	sources.Gonum + "/mat",
	sources.Gonum + "/stat",
}

// A File is the one source file of such a package.
type File struct {
	Source  []byte
	Imports []string // all of their paths
}

// Read completes the text in a file. Errors and stacks will name that file.
func Read(name string) (*File, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	if strings.ContainsAny(name, "\r\n") {
		return nil, fmt.Errorf("%q has a line break in its path, which Go cannot name in a line directive", name)
	}
	head, body := split(name, strings.TrimPrefix(string(data), "\uFEFF"))
	file, err := parse(head + body)
	if err != nil {
		return nil, err
	}
	missing, err := missingImports(file, head, body)
	if err != nil {
		return nil, err
	}
	return &File{[]byte(head + declarations(missing) + body), append(pathsOf(file), missing...)}, nil
}

// split returns the source as far as the package's name, and the rest. Imports can go between the two.
func split(name, text string) (head, body string) {
	position := "//line " + name + ":1:1\n"
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", text, parser.PackageClauseOnly)
	if err != nil {
		return "package " + defaultName, "\n" + position + text
	}
	start, end := fset.Position(file.Name.Pos()).Offset, fset.Position(file.Name.End()).Offset
	if file.Name.Name == "main" {
		return position + text[:start] + defaultName, text[end:]
	}
	return position + text[:end], text[end:]
}

func parse(source string) (*ast.File, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, 0)
	if list, ok := err.(scanner.ErrorList); ok {
		return nil, list[0] // the others mostly follow from it
	}
	return file, err
}

func declarations(paths []string) (text string) {
	for _, path := range paths {
		text += "; import " + strconv.Quote(path)
	}
	return text
}

func pathsOf(file *ast.File) (paths []string) {
	for _, spec := range file.Imports {
		path, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		paths = append(paths, path)
	}
	return paths
}

// missingImports returns the paths that the file needs. One that cannot be found is left for the compiler to report.
func missingImports(file *ast.File, head, body string) (missing []string, err error) {
	unknown := unknownQualifiers(file)
	for _, known := range alwaysAtHand {
		if unknown[path.Base(known)] {
			delete(unknown, path.Base(known))
			missing = append(missing, known)
		}
	}
	if len(unknown) == 0 {
		return missing, nil
	}
	// goimports reads the other files of a directory, so this is the name of one that does not exist.
	fixed, err := imports.Process("_snippet/cell.go", []byte(head+declarations(missing)+body), nil)
	if err != nil {
		return nil, err
	}
	completed, err := parse(string(fixed))
	if err != nil {
		return nil, err
	}
	for _, path := range pathsOf(completed) {
		if !slices.Contains(missing, path) && !slices.Contains(pathsOf(file), path) {
			missing = append(missing, path)
		}
	}
	return missing, nil
}

// unknownQualifiers returns each x of an x.Y that the file neither declares nor seems to import.
func unknownQualifiers(file *ast.File) map[string]bool {
	unknown := map[string]bool{}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if name, ok := selector.X.(*ast.Ident); ok && name.Obj == nil {
				unknown[name.Name] = true
			}
		}
	}
	for i, imported := range pathsOf(file) {
		delete(unknown, cmp.Or(file.Imports[i].Name, &ast.Ident{Name: usualName(imported)}).Name)
	}
	return unknown
}

// usualName returns the name that a package most likely has.
func usualName(importPath string) string {
	prefix, _, _ := module.SplitPathVersion(importPath)
	return path.Base(prefix)
}
