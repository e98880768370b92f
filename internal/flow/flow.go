// Package flow works out what a Go function does with the memory behind its parameters.
package flow

import (
	"go/types"

	"golang.org/x/tools/go/packages"
)

// Summary says what a function may do. It errs towards Kept and Written.
type Summary struct {
	Params      []Param
	Globals     []string
	FreshYields bool
}

// Param says what a function may do with the memory behind one parameter.
type Param struct {
	Kept      string
	Written   string
	Results   []int
	FreshArgs bool
}

// Program is a loaded package with its dependencies.
type Program struct{ root *packages.Package }

func newProgram(root *packages.Package) *Program { return &Program{root} }

func sealed(path string) bool { return path == "runtime" || path == "reflect" || path == "syscall" }

// Package returns the package that Load was asked for.
func (p *Program) Package() *packages.Package { return p.root }

// Function summarises a package-level function.
func (p *Program) Function(fn *types.Func, typeArgs []types.Type) Summary {
	return cautious(fn.Signature())
}

// Method summarises a method.
func (p *Program) Method(recv types.Type, name string) Summary {
	obj, _, _ := types.LookupFieldOrMethod(recv, true, p.root.Types, name)
	if fn, ok := obj.(*types.Func); ok {
		return cautious(fn.Signature())
	}
	return Summary{}
}

func cautious(sig *types.Signature) Summary {
	s := Summary{Params: make([]Param, sig.Params().Len())}
	for i := range s.Params {
		s.Params[i] = Param{Kept: "not analysed", Written: "not analysed"}
	}
	return s
}
