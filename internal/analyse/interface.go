package analyse

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// Python has one class for T and *T, but an interface that holds one does not match the other. An object that
// came out of Go keeps its form. For one that Python made, the package's own code decides.

// expectedTypes returns the types that a package looks for in interfaces, or keeps in variables of an
// interface type.
func expectedTypes(pkg *packages.Package) (expected []types.Type) {
	info := pkg.TypesInfo
	for _, file := range pkg.Syntax {
		for node := range ast.Preorder(file) {
			switch n := node.(type) {
			case *ast.TypeAssertExpr:
				if n.Type != nil {
					expected = append(expected, info.TypeOf(n.Type))
				}
			case *ast.TypeSwitchStmt:
				for _, clause := range n.Body.List {
					for _, expr := range clause.(*ast.CaseClause).List {
						expected = append(expected, info.TypeOf(expr))
					}
				}
			}
		}
	}
	for _, init := range info.InitOrder {
		if v := init.Lhs[0]; v.Name() != "_" && types.IsInterface(v.Type()) {
			expected = append(expected, info.TypeOf(init.Rhs))
		}
	}
	return slices.DeleteFunc(expected, func(t types.Type) bool { return t == nil })
}

// isAssertedTo reports whether the packages may look for an interface's methods with a type assertion.
func (a *analyser) isAssertedTo(iface types.Type) bool {
	return slices.ContainsFunc(a.expected, func(t types.Type) bool {
		sought, ok := t.Underlying().(*types.Interface)
		return ok && sought.NumMethods() > 0 && types.Implements(iface, sought)
	})
}

// goesByValue reports whether the package expects a T in its interfaces, and never a *T.
func (a *analyser) goesByValue(named types.Type) bool {
	expects := func(t types.Type) bool {
		return slices.ContainsFunc(a.expected, func(other types.Type) bool { return types.Identical(other, t) })
	}
	pointer := types.NewPointer(named)
	// errors.As asks for an error by the receiver of its method, and leaves no trace among the expected types.
	if types.AssignableTo(named, gotypes.ErrorType) {
		return !expects(pointer)
	}
	return expects(named) && !expects(pointer) && types.NewMethodSet(named).Len() == types.NewMethodSet(pointer).Len()
}

// isErrorType reports whether a named type, or a pointer to it, is an error, and can have an exception class.
func isErrorType(t types.Type) bool {
	return gotypes.NameOf(t) != nil && !isGenericInstance(t) && fits(t, gotypes.ErrorType)
}
