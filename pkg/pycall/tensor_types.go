package pycall

import (
	"reflect"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// tensorPackages has the paths of those whose types are tensors to Python, such as gonum's mat.
var tensorPackages []string

func setTensorPackages(paths []string) { tensorPackages = paths }

// isTensorPackage reports whether a path is one of those.
func isTensorPackage(path string) bool { return slices.Contains(tensorPackages, path) }

// tensorPointer is the type of a tensor's handle.
var tensorPointer = reflect.TypeFor[*dlpack.Tensor]()

// A view is a dlpack.View or a dlpack.MutView.
type view interface{ Tensor() *dlpack.Tensor }

func isView(t reflect.Type) bool {
	return t.PkgPath() == reflect.TypeFor[dlpack.Tensor]().PkgPath() && t.Implements(reflect.TypeFor[view]())
}

func isTensorType(t reflect.Type) bool {
	return t == tensorPointer || t.Kind() == reflect.Struct && isView(t)
}
