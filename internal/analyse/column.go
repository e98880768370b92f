package analyse

import (
	"errors"
	"go/types"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// This file decides which types a column can hold, and which functions take columns. Package columnar describes the
// same types at run time.

// cellKinds has the kinds of value that are one cell of a column, and holderKinds those that hold values of one
// other type.
var (
	cellKinds = []*mapping.Mapping{
		mapping.Bool, mapping.Int, mapping.Float, mapping.Complex, mapping.String, mapping.Time, mapping.Duration,
		mapping.Bytes, mapping.ByteArray,
	}
	holderKinds = []*mapping.Mapping{
		mapping.Optional, mapping.Box, mapping.Pointer,
		mapping.List, mapping.FixedList, mapping.Slice, mapping.Array, mapping.Rows, mapping.Records,
	}
)

// maxColumnParts bounds the types inside one column, each of which is an array of its own. A type that contains itself
// has more than any bound.
const maxColumnParts = 1000

// columnParts returns t and the types inside it, or nil if no column can hold t.
func columnParts(t types.Type) []types.Type {
	parts := []types.Type{t}
	for i := 0; i < len(parts); i++ {
		part, kind := parts[i], mapping.Of(parts[i])
		switch {
		case len(parts) > maxColumnParts || isErrorType(part):
			return nil
		case slices.Contains(cellKinds, kind):
		case slices.Contains(holderKinds, kind), kind == mapping.Struct && isPlainStruct(part):
			parts = append(parts, gotypes.PartsOf(part)...)
		default:
			return nil
		}
	}
	return parts
}

// isPlainStruct reports whether its fields are all that there is to a struct.
func isPlainStruct(t types.Type) bool {
	fields := declaredFields(t)
	return len(fields) > 0 && !slices.ContainsFunc(fields, func(v *types.Var) bool { return !v.Exported() })
}

func declaredFields(t types.Type) []*types.Var {
	return slices.Collect(t.Underlying().(*types.Struct).Fields())
}

// columnParts is that function for a type of a signature. Generated code has an object that it cannot write as an any.
func (t *Type) columnParts() []types.Type {
	if t.of == nil || t.Contains(mapping.Unnamed) {
		return nil
	}
	return columnParts(t.of)
}

// fitsArrow reports whether a column can hold t, and Arrow has a type for each of its numbers.
func (t *Type) fitsArrow() bool {
	parts := t.columnParts()
	return parts != nil && !slices.ContainsFunc(parts, func(part types.Type) bool {
		return mapping.Of(part) == mapping.Complex || isBFloat16(part)
	})
}

func isBFloat16(t types.Type) bool { return gotypes.IsNamed(t, mapping.DLPack, "BFloat16") }

// isCell reports whether it is a number, a bool, a string, bytes, a time, or a pointer to one.
func (t *Type) isCell() bool {
	if t.Mapping == mapping.Optional || t.Mapping == mapping.Box {
		return t.Elem.isCell()
	}
	return slices.Contains(cellKinds, t.Mapping) && t.fitsArrow()
}

// isRow reports whether it is a struct that a table can hold, or a pointer to one.
func (t *Type) isRow() bool {
	return (t.Mapping == mapping.Struct || t.Mapping == mapping.Pointer) && t.columnParts() != nil
}

// TakesRows reports whether it is a slice that takes a column, or a table. One of numbers takes those as an array.
func (t *Type) TakesRows() bool {
	isList := t.Mapping == mapping.List || t.Mapping == mapping.Records
	return isList && (t.Elem.isRow() || t.Elem.isCell() && t.Elem.Memory == mapping.Value)
}

// CanBeFrame reports whether dlpackgo:returns frame applies to it.
func (t *Type) CanBeFrame() bool { return t.TakesRows() && t.Elem.isRow() && t.fitsArrow() }

func (fn *Function) returnFrames() error {
	if !slices.ContainsFunc(fn.Instances[0].Results, func(t *Type) bool { return t.Any((*Type).CanBeFrame) }) {
		return errors.New("dlpackgo:returns frame: no result is a slice of structs whose fields are all exported, " +
			"and are real numbers, bools, strings, bytes, times, or pointers, slices and structs of those")
	}
	fn.Returns.Frame = true
	return nil
}

// isOfOneRow reports whether an instance takes cells, and columns can hold its results.
func (fn *Function) isOfOneRow(in *Instance) bool {
	return fn.takesCells(in) && allAre(in.Results, (*Type).fitsArrow)
}

// takesCells reports whether an instance has cells as all of its parameters but a receiver and a context.
func (fn *Function) takesCells(in *Instance) bool {
	var params []*Type
	for _, p := range fn.Params {
		if !fn.IsReceiver(p) {
			params = append(params, in.Params[p.Index])
		}
	}
	return len(params) > 0 && allAre(params, (*Type).isCell)
}

// planColumns decides which instances take columns. Directives for shapes speak of one call's arrays, and not of rows.
func (fn *Function) planColumns() {
	if fn.Action != Call || fn.IsConstrained() {
		return
	}
	for _, in := range fn.Instances {
		in.TakesColumns = fn.isOfOneRow(in)
		// A function of numbers that Arrow lacks takes a column as an array.
		looksOut := in.TakesColumns || fn.takesCells(in) && !fn.Elementwise
		for _, p := range fn.Params {
			p.TakesColumn = p.TakesColumn || looksOut && !fn.IsReceiver(p)
		}
	}
}

// ColumnFields returns the Python names of the fields of each struct among some types that columns hold. The key is the
// fields' Go names, since generated code cannot write every struct's type. Where a directive has named a field, it is
// the path and the name of the struct's type.
func ColumnFields(held []*Type) map[string][]string {
	found := map[string][]string{}
	for _, t := range held {
		for _, part := range t.columnParts() {
			if mapping.Of(part) == mapping.Struct {
				found[t.chosenFields.keyOf(part)] = t.chosenFields.of(part)
			}
		}
	}
	return found
}

func (chosen chosenFields) keyOf(t types.Type) string {
	var goNames []string
	for _, field := range declaredFields(t) {
		if name := gotypes.NameOf(t); name != nil && chosen[field.Origin()] != "" {
			return name.Pkg().Path() + "." + name.Name()
		}
		goNames = append(goNames, field.Name())
	}
	return strings.Join(goNames, " ")
}
