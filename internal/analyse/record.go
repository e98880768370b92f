package analyse

import (
	"go/types"
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// A RecordField is a field of a struct of numbers, as NumPy's structured arrays have it.
type RecordField struct {
	Name   string
	DType  string // of a number, or of arrays of one
	Shape  []int64
	Fields []RecordField // of a struct
}

// dtypeFields returns those of a class that is to have a dtype. It is nil unless the class is a struct of numbers that
// NumPy has, and has no member of that name. The classes of a generic type share one stub, and so have none.
func (c *Class) dtypeFields(chosen chosenFields) []RecordField {
	if c.Kind != Struct || c.Generic != nil || c.names["dtype"] {
		return nil
	}
	parts := columnParts(c.of)
	if parts == nil || mapping.Of(types.NewSlice(c.of)) != mapping.Records || slices.ContainsFunc(parts, isBFloat16) {
		return nil
	}
	return chosen.recordFields(c.of)
}

func (chosen chosenFields) recordFields(t types.Type) (fields []RecordField) {
	names := chosen.of(t)
	for i, v := range declaredFields(t) {
		field, inner := RecordField{Name: names[i]}, v.Type()
		for array, ok := inner.Underlying().(*types.Array); ok; array, ok = inner.Underlying().(*types.Array) {
			field.Shape = append(field.Shape, array.Len())
			inner = array.Elem()
		}
		switch {
		case gotypes.IsStruct(inner):
			field.Fields = chosen.recordFields(inner)
		case mapping.Of(inner) == mapping.Duration:
			field.DType = "int64"
		default:
			field.DType = dtypeName(inner)
		}
		fields = append(fields, field)
	}
	return fields
}

// FieldNames returns the Python names of a struct's fields. Those of a struct inside it stand in its place, as "at.x".
func (t *Type) FieldNames() []string { return t.chosenFields.flattened(t.of, "") }

func (chosen chosenFields) flattened(t types.Type, prefix string) (names []string) {
	if !gotypes.IsStruct(t) {
		return nil
	}
	own := chosen.of(t)
	for i, v := range declaredFields(t) {
		if gotypes.IsStruct(v.Type()) {
			names = append(names, chosen.flattened(v.Type(), prefix+own[i]+".")...)
		} else {
			names = append(names, prefix+own[i])
		}
	}
	return names
}
