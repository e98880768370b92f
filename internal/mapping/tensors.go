package mapping

import (
	"go/types"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// DLPack is the import path of package dlpack.
const DLPack = "github.com/dlpackgo/dlpackgo/pkg/dlpack"

// Annotations of tensors. Those of results hold where no framework comes in, and the stubs replace them elsewhere.
const (
	TensorIn  = "_ext._TensorLike"
	TensorOut = "_ext.Tensor"
	ColumnIn  = "_ext._Column"

	bytesOut     = "_builtins.bytes"
	arrayOut     = "{{array .}}"
	tensorOrList = TensorIn + " | _abc.Sequence[{{accepts .Elem}}] | None"
)

// Numbers in bulk.
var (
	// Bytes and ByteArray are those whose elements are spelled byte. Go has no other difference from uint8.
	Bytes = add(Mapping{
		Match: isBytes[*types.Slice], Inner: element, Memory: Elements, Base: "bytes", InAny: Reflected,
		Codec: "pytensor.Bytes[{{.Go}}]()", Accepts: tensorOrList, Gives: bytesOut,
	})
	ByteArray = add(Mapping{
		Match: isBytes[*types.Array], Inner: element, Memory: ElementsCopy, Base: "bytes", InAny: Reflected,
		Codec: "pytensor.ByteArray[{{.Go}}]()", Accepts: tensorOrList, Gives: bytesOut,
	})

	Slice = add(Mapping{
		Match: isNumbers, Inner: element, Memory: Elements, Base: "Tensor", InAny: Reflected,
		Codec: "pytensor.Slice[{{.Go}}]()", Accepts: tensorOrList, Gives: arrayOut,
	})
	// Array is an array of numbers, or of such arrays.
	Array = add(Mapping{
		Match: func(t types.Type) bool { return rankOf(t) > 0 },
		Inner: element, Memory: ElementsCopy, Base: "Tensor", InAny: Reflected,
		Codec: "pytensor.FixedArray[{{.Go}}]()", Accepts: tensorOrList, Gives: arrayOut,
	})
	Rows = add(Mapping{
		Match: isRows, Inner: element, Memory: Items, Base: "list", InAny: Reflected,
		Codec: "pytensor.Rows[{{.Go}}]({{codec .Elem}})", Accepts: tensorOrList, Gives: List.Gives,
	})
	// Records is a slice of arrays or structs that hold only numbers.
	Records = add(Mapping{
		Match: isRecords, Inner: element, Memory: Elements | Items, Base: "list", InAny: Reflected,
		Codec: "pytensor.StructSlice[{{.Go}}]({{codec .Elem}}, {{.IsGrid}}" +
			"{{range .Elem.FieldNames}}, {{quote .}}{{end}})",
		Accepts: tensorOrList, Gives: "{{if .IsGrid}}" + arrayOut + "{{else}}" + List.Gives + "{{end}}",
	})

	ReadView = view("View")
	MutView  = view("MutView")
	Tensor   = add(Mapping{
		Names: []string{"*" + DLPack + ".Tensor"}, Memory: Handle, InAny: Offered,
		Codec: "pytensor.Tensor()", Accepts: TensorIn, Gives: TensorOut,
	})
	Exporter = add(Mapping{
		Names: []string{DLPack + ".Exporter"}, Only: Result, Memory: Value, InAny: Opaque,
		Codec: "pytensor.Exporter[{{.Go}}]()", Gives: TensorOut,
	})
)

func isNumbers(t types.Type) bool { return is[*types.Slice](t) && NumberName(gotypes.ElemOf(t)) != "" }

func isBytes[U types.Type](t types.Type) bool {
	element, ok := types.Unalias(gotypes.ElemOf(t)).(*types.Basic)
	return is[U](t) && ok && element.Name() == "byte"
}

func isRows(t types.Type) bool { return is[*types.Slice](t) && isNumbers(gotypes.ElemOf(t)) }

// rankOf returns 0 for a number, how deeply arrays are nested around one, or -1.
func rankOf(t types.Type) (rank int) {
	for ; is[*types.Array](t); t = gotypes.ElemOf(t) {
		rank++
	}
	if NumberName(t) == "" {
		return -1
	}
	return rank
}

func isRecords(t types.Type) bool {
	return is[*types.Slice](t) && rankOf(gotypes.ElemOf(t)) != 0 && isPlainData(gotypes.ElemOf(t))
}

// isPlainData reports whether t is a number, arrays of one, or a struct whose fields are all exported and such. In
// bulk, a field that is a duration is its nanoseconds.
func isPlainData(t types.Type) bool {
	s, isStruct := t.Underlying().(*types.Struct)
	if !isStruct {
		return rankOf(t) >= 0
	}
	for v := range s.Fields() {
		if !v.Exported() || !isPlainData(v.Type()) && !isDuration(v.Type()) {
			return false
		}
	}
	return s.NumFields() > 0
}

func view(name string) *Mapping {
	return add(Mapping{
		Names: []string{DLPack + "." + name}, Inner: typeArgument, Memory: View, InAny: Reflected,
		Codec: "pytensor." + name + "[{{.Elem.Go}}]()", Accepts: TensorIn, Gives: arrayOut,
	})
}

func typeArgument(t types.Type) ([]types.Type, error) {
	return []types.Type{types.Unalias(t).(*types.Named).TypeArgs().At(0)}, nil
}
