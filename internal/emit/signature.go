package emit

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// This file writes what a module says of types at run time, which help() shows. That is the usual type of each
// argument, where the stub has all that a call accepts.
//
// DuckDB looks there too for the types of a function that takes columns. Such a function therefore has real types only
// where they mean the same to DuckDB.

// A shower writes those annotations, as Python expressions.
type shower struct{ *annotator }

var (
	qualifier = regexp.MustCompile(`\b(_[a-z]\w*|runtime)\._?`)
	givenForm = regexp.MustCompile(`\b_?(\w+)_given\b`)

	plainWords = strings.NewReplacer(
		"_typing.SupportsIndex", "int", "_typing.SupportsFloat", "float", mapping.TextIn, "str",
		"_ext._File", clearerNames["_File"],
	)
	builtinNames = []string{"bool", "bytes", "complex", "float", "int", "str"}
)

// expression returns what stands for one of the stub's annotations. isReal allows a built-in type.
func expression(annotation string, isReal bool) string {
	name, isBuiltin := strings.CutPrefix(annotation, "_builtins.")
	if annotation == "None" || isReal && isBuiltin && slices.Contains(builtinNames, name) {
		return annotation
	}
	if annotation == orNone(anyType) {
		annotation = anyType
	}
	text := qualifier.ReplaceAllString(plainWords.Replace(annotation), "")
	return "_bind.Shown(" + quote(givenForm.ReplaceAllString(text, "$1")) + ")"
}

// usual returns the type that a parameter is usually given.
func (s shower) usual(t *analyse.Type) string {
	if t.Has(mapping.Callable | mapping.Sequence | mapping.Channel) {
		return s.accepted(t)
	}
	return s.given(t)
}

// annotations returns those of a function by the names of its parameters and "return", or nil if there are none.
func (s shower) annotations(fn *analyse.Function) map[string]string {
	in := fn.Instances[0]
	if len(fn.Params) == 0 && len(in.Results) == 0 {
		return nil
	}
	results := s.resultsIn(fn, cmp.Or(formOf(fn), facts.DefaultForm))
	found := map[string]string{"return": expression(results, !in.TakesColumns)}
	for _, p := range fn.Params {
		if !fn.IsReceiver(p) {
			found[p.Name] = expression(s.parameterType(fn, p, s.usual), !in.TakesColumns)
		}
	}
	maps.Copy(found, columnTypes(fn))
	return found
}

// columnTypes returns the annotations that DuckDB may use.
func columnTypes(fn *analyse.Function) map[string]string {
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

// signature returns what follows the name of a function that is written in Python.
func (s shower) signature(fn *analyse.Function) string {
	return "(" + strings.Join(s.parameters(fn), ", ") + ") -> " + cmp.Or(s.annotations(fn)["return"], "None")
}

func (s shower) parameters(fn *analyse.Function) []string {
	found := s.annotations(fn)
	return each(fn.Params, func(p *analyse.Param) string {
		text := strings.TrimSuffix(p.Name+": "+found[p.Name], ": ")
		if fn.TakesRest(p) {
			return "*" + text
		} else if p.Optional {
			return text + " = None"
		}
		return text
	})
}

func (s shower) fieldType(f *analyse.Field) string {
	t := f.Set.Instances[0].Params[1]
	if zeroOf(f) == "None" {
		return expression(orNone(s.usual(t)), true)
	}
	return expression(s.usual(t), true)
}

// zeroOf returns the default of a field in its struct's constructor. It is one object, so that `is` can tell it. One
// that would take Go to make is only shown.
func zeroOf(f *analyse.Field) string {
	switch t := f.Set.Instances[0].Params[1]; {
	case t.IsNil():
		return "None"
	case t.Mapping == mapping.Bool && t.Class == nil:
		return "False"
	case t.Memory == mapping.Value && t.Class == nil && slices.Contains([]string{"int", "float", "str"}, t.Base):
		return "_zero_" + t.Base
	}
	return "_zero_value"
}

// makerSignature returns the parameters that help() shows for a class that calls its package's constructor.
func (s shower) makerSignature(c *analyse.Class) string {
	return strings.Join(append([]string{selfBeside(c.Makers[0])}, s.parameters(c.Makers[0])...), ", ")
}

// selfBeside returns a name for self that none of a constructor's parameters has.
func selfBeside(maker *analyse.Function) string {
	if hasParameter(maker, "self") {
		return "_self"
	}
	return "self"
}

func hasParameter(fn *analyse.Function, name string) bool {
	return slices.ContainsFunc(fn.Params, func(p *analyse.Param) bool { return p.Name == name })
}

// makerArguments describes a constructor's parameters as _constructors.Maker takes them.
func makerArguments(fn *analyse.Function) string {
	names, required := "", 0
	isVariadic := "False"
	for _, p := range fn.Params {
		if fn.TakesRest(p) {
			isVariadic = "True"
			break
		}
		names += quote(p.Name) + ", "
		if !p.Optional {
			required++
		}
	}
	return fmt.Sprintf("(%s), %d, %s", names, required, isVariadic)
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
