package mapping

import (
	"go/types"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// Arrow is the import path of arrow-go's main package.
const Arrow = arrowModule + "arrow"

const arrowModule = "github.com/apache/arrow-go/v18/"

// InArrow reports whether a package is one of arrow-go's.
func InArrow(pkg *types.Package) bool {
	return pkg != nil && strings.HasPrefix(pkg.Path(), arrowModule)
}

// IsArrowType reports whether arrow-go declares t, or what t points to.
func IsArrowType(t types.Type) bool {
	name := gotypes.NameOf(t)
	return name != nil && InArrow(name.Pkg())
}

// IsArrowReader reports whether t is a stream of batches, which Python may supply.
func IsArrowReader(t types.Type) bool { return gotypes.IsNamed(t, Arrow+"/array", "RecordReader") }

// IsArrowData reports whether a parameter of type t may lie over Python's Arrow memory.
func IsArrowData(t types.Type) bool {
	ofArray, _, _ := types.LookupFieldOrMethod(t, false, nil, "NullBitmapBytes")
	return ofArray != nil && InArrow(ofArray.Pkg()) || IsArrowReader(t) ||
		gotypes.IsNamed(t, Arrow, "RecordBatch", "Record", "Table")
}

// DescribesArrowData reports whether t is a schema or a part of one, all of which are Go's own memory.
func DescribesArrowData(t types.Type) bool {
	return gotypes.IsNamed(gotypes.Pointee(t), Arrow, "Schema", "Field", "Metadata", "DataType")
}
