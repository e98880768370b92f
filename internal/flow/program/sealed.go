package program

import (
	"go/types"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// SealedMakes reports whether a package that is not followed may hand out a func of this signature, as context does
// with its CancelCauseFunc.
func (p *Index) SealedMakes(sig *types.Signature) bool {
	return slices.ContainsFunc(p.sealedFuncs(), func(made *types.Signature) bool { return mayMatch(made, sig) })
}

// findSealedFuncs returns the signatures of the funcs that those packages return or have in their variables.
func (p *Index) findSealedFuncs() (found []*types.Signature) {
	add := func(t types.Type) {
		// What a generic one is given goes to the func that it was made from, which the analysis has seen.
		if sig, ok := t.Underlying().(*types.Signature); ok && !gotypes.Open(sig) {
			found = append(found, sig)
		}
	}
	addResults := func(fn *types.Func) {
		for result := range fn.Signature().Results().Variables() {
			if fn.Exported() {
				add(result.Type())
			}
		}
	}
	for _, pkg := range p.Packages {
		if p.Followed(pkg) || isInternal(pkg.PkgPath) {
			continue
		}
		for _, name := range pkg.Types.Scope().Names() {
			switch obj := pkg.Types.Scope().Lookup(name).(type) {
			case *types.Func:
				addResults(obj)
			case *types.Var:
				if obj.Exported() {
					add(obj.Type())
				}
			case *types.TypeName:
				if named, ok := obj.Type().(*types.Named); ok {
					for method := range named.Methods() {
						addResults(method)
					}
				}
			}
		}
	}
	return found
}

// isInternal reports whether only the standard library can import one of its packages.
func isInternal(path string) bool {
	parts := strings.Split(path, "/")
	return slices.Contains(parts, "internal") || parts[0] == "vendor"
}
