package program

import (
	"go/ast"
	"go/token"
	"slices"
)

// emptyTables takes the elements out of each literal in a file's package variables that has only numbers and strings.
// Nothing is known of what a variable holds in any case, and such tables can take more memory than all the code.
func emptyTables(file *ast.File) {
	for _, decl := range file.Decls {
		if variables, ok := decl.(*ast.GenDecl); ok && variables.Tok == token.VAR {
			ast.Inspect(variables, emptyIfTable)
		}
	}
}

// emptyIfTable reports whether there may be tables further inside the node.
func emptyIfTable(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.FuncLit:
		return false // it is code, whose steps are counted
	case *ast.CompositeLit:
		if !countsItsElements(node) && allLiteral(node.Elts) {
			node.Elts = nil
		}
	}
	return true
}

// countsItsElements reports whether a literal has the form [...]T{}, whose type depends on them.
func countsItsElements(literal *ast.CompositeLit) bool {
	array, isArray := literal.Type.(*ast.ArrayType)
	if !isArray {
		return false
	}
	_, counts := array.Len.(*ast.Ellipsis)
	return counts
}

func allLiteral(elements []ast.Expr) bool {
	return !slices.ContainsFunc(elements, func(e ast.Expr) bool { return !isLiteral(e) })
}

// isLiteral reports whether an element names nothing.
func isLiteral(element ast.Expr) bool {
	switch e := element.(type) {
	case *ast.BasicLit:
		return true
	case *ast.UnaryExpr:
		return isLiteral(e.X)
	case *ast.KeyValueExpr:
		return isLiteral(e.Key) && isLiteral(e.Value)
	case *ast.CompositeLit:
		return e.Type == nil && allLiteral(e.Elts)
	}
	return false
}
