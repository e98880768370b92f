package reflection

import (
	"reflect"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// tensorPackages has the paths of the packages whose types are tensors to Python, such as gonum's mat.
var tensorPackages []string

// SetTensorPackages names those packages. It is called during package initialisation.
func SetTensorPackages(paths []string) { tensorPackages = paths }

// IsTensorPackage reports whether the types of the package with some path are tensors to Python.
func IsTensorPackage(path string) bool { return slices.Contains(tensorPackages, path) }

// TensorPointer is the type of a tensor's handle.
var TensorPointer = reflect.TypeFor[*dlpack.Tensor]()

// An AnyView is a dlpack.View or a dlpack.MutView.
type AnyView interface{ Tensor() *dlpack.Tensor }

// IsView reports whether t is a dlpack.View or a dlpack.MutView.
func IsView(t reflect.Type) bool {
	return t.PkgPath() == reflect.TypeFor[dlpack.Tensor]().PkgPath() && t.Implements(reflect.TypeFor[AnyView]())
}

// IsTensorType reports whether t is a *dlpack.Tensor or a view.
func IsTensorType(t reflect.Type) bool {
	return t == TensorPointer || t.Kind() == reflect.Struct && IsView(t)
}
