// Package gosource finishes generated Go files.
package gosource

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ast/astutil"
)

// Tidy drops the imports that a file does not use, and formats it.
func Tidy(source []byte) ([]byte, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "generated.go", source, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, fmt.Errorf("generated code does not parse: %w", err)
	}
	used := map[string]bool{"_": true, "C": true}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if name, ok := selector.X.(*ast.Ident); ok {
				used[name.Name] = true
			}
		}
	}
	for _, spec := range slices.Clone(file.Imports) {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		if spec.Name == nil && !used[path.Base(importPath)] {
			astutil.DeleteImport(fset, file, importPath)
		} else if spec.Name != nil && !used[spec.Name.Name] {
			astutil.DeleteNamedImport(fset, file, spec.Name.Name, importPath)
		}
	}
	var out bytes.Buffer
	err = format.Node(&out, fset, file)
	return out.Bytes(), err
}
