package analyse

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"
)

// Python has one class for T and *T, but an interface that holds one does not match the other. An object that
// came out of Go keeps its form. For one that Python made, the package's own code decides.

// expectedForms returns the types that a package looks for in interfaces, or keeps in variables of an
// interface type.
func expectedForms(pkg *packages.Package) (forms []types.Type) {
	info := pkg.TypesInfo
	for _, file := range pkg.Syntax {
		for node := range ast.Preorder(file) {
			switch n := node.(type) {
			case *ast.TypeAssertExpr:
				if n.Type != nil {
					forms = append(forms, info.TypeOf(n.Type))
				}
			case *ast.TypeSwitchStmt:
				for _, clause := range n.Body.List {
					for _, expr := range clause.(*ast.CaseClause).List {
						forms = append(forms, info.TypeOf(expr))
					}
				}
			}
		}
	}
	for _, init := range info.InitOrder {
		if v := init.Lhs[0]; v.Name() != "_" && types.IsInterface(v.Type()) {
			forms = append(forms, info.TypeOf(init.Rhs))
		}
	}
	return slices.DeleteFunc(forms, func(t types.Type) bool { return t == nil })
}

// goesByValue reports whether the package expects a T in its interfaces, and never a *T.
func (a *analyser) goesByValue(named *types.Named) bool {
	expects := func(t types.Type) bool {
		return slices.ContainsFunc(a.forms, func(form types.Type) bool { return types.Identical(form, t) })
	}
	pointer := types.NewPointer(named)
	return expects(named) && !expects(pointer) && types.NewMethodSet(named).Len() == types.NewMethodSet(pointer).Len()
}

// Inside an any, these are tensors as they are elsewhere. The first that fits serves.
var tensorsInAny = [][2]string{{matPath, "Vector"}, {matPath, "Symmetric"}, {matPath, "Matrix"}, {"image", "Image"}}

// offerInAny adds those of them that the program has, if the module can give an any.
func (a *analyser) offerInAny(functions []*Function) {
	hasAny := func(t *Type) bool { return t.Contains(Any) }
	getsAny := func(t *Type) bool { return t.Kind == Func && slices.ContainsFunc(t.Signature.Params, hasAny) }
	givesAny := func(fn *Function) bool {
		return slices.ContainsFunc(fn.Instances[0].Results, hasAny) || slices.ContainsFunc(fn.Instances[0].Params, getsAny)
	}
	if !slices.ContainsFunc(functions, givesAny) {
		return
	}
	for _, name := range tensorsInAny {
		for pkg := range packages.Postorder([]*packages.Package{a.pkg}) {
			if pkg.PkgPath == name[0] {
				if t, err := a.convert(pkg.Types.Scope().Lookup(name[1]).Type(), result); err == nil {
					a.module.InAny = append(a.module.InAny, t)
				}
			}
		}
	}
}
