package reflection

import (
	"reflect"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// tensorPackages has the paths of those whose types are tensors to Python, such as gonum's mat.
var tensorPackages []string

func SetTensorPackages(paths []string) { tensorPackages = paths }

// IsTensorPackage reports whether a path is one of those.
func IsTensorPackage(path string) bool { return slices.Contains(tensorPackages, path) }

// TensorPointer is the type of a tensor's handle.
var TensorPointer = reflect.TypeFor[*dlpack.Tensor]()

// An AnyView is a dlpack.View or a dlpack.MutView.
type AnyView interface{ Tensor() *dlpack.Tensor }

func IsView(t reflect.Type) bool {
	return t.PkgPath() == reflect.TypeFor[dlpack.Tensor]().PkgPath() && t.Implements(reflect.TypeFor[AnyView]())
}

func IsTensorType(t reflect.Type) bool {
	return t == TensorPointer || t.Kind() == reflect.Struct && IsView(t)
}
