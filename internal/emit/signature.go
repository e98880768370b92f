package emit

import (
	"fmt"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// This file writes what a module says of types at run time. A function that takes columns has annotations, since that
// is where DuckDB looks for the types of a function. They are only the built-in types that mean the same to it.

// annotations returns those of a function by the names of its parameters and "return", or nil if it has none.
func annotations(fn *analyse.Function) map[string]string {
	in := fn.Instances[0]
	if len(fn.Instances) > 1 || !in.TakesColumns || len(in.Results) != 1 || in.Results[0].IsArray(fn.Returns) {
		return nil
	}
	found := map[string]string{"return": builtinType(in.Results[0], true)}
	if found["return"] == "" {
		return nil
	}
	for _, p := range fn.Params {
		if annotation := builtinType(in.Params[p.Index], false); p.TakesColumn && annotation != "" {
			found[p.Name] = annotation
		}
	}
	return found
}

// builtinType returns the annotation for a type, or "". DuckDB casts an argument to 64 bits for int and for float, so a
// narrower parameter has none.
func builtinType(t *analyse.Type, isResult bool) string {
	switch {
	case t.Mapping == mapping.Optional && builtinType(t.Elem, isResult) != "":
		return builtinType(t.Elem, isResult) + " | None"
	case t.Mapping == mapping.List && !t.IsLive() && builtinType(t.Elem, isResult) != "":
		return "_builtins.list[" + builtinType(t.Elem, isResult) + "]"
	case t.IsNumber() && !isResult && !t.IsAsWideAsPythons():
		return ""
	case t.IsNumber() || t.Base == "str" || t.Base == "bytes":
		return "_builtins." + t.Base
	}
	return ""
}

// annotatedSignature returns what follows the name of a function that is written in Python.
func annotatedSignature(fn *analyse.Function) string {
	found := annotations(fn)
	if found == nil {
		return "(" + parameters(fn) + ")"
	}
	params := each(fn.Params, func(p *analyse.Param) string {
		text := strings.TrimSuffix(p.Name+": "+found[p.Name], ": ")
		if p.Optional {
			text += " = None"
		}
		return text
	})
	return "(" + strings.Join(params, ", ") + ") -> " + found["return"]
}

// recordFields writes the fields of a structured dtype as numpy.dtype takes them.
func recordFields(fields []analyse.RecordField) string {
	return "[" + strings.Join(each(fields, func(field analyse.RecordField) string {
		dtype := quote(field.DType)
		if field.Fields != nil {
			dtype = recordFields(field.Fields)
		}
		extents := each(field.Shape, func(n int64) string { return fmt.Sprint(n, ",") })
		return fmt.Sprintf("(%s, %s, (%s))", quote(field.Name), dtype, strings.Join(extents, " "))
	}), ", ") + "]"
}
