package emit

import (
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

const anyType = "_typing.Any"

// An annotator writes types for the stub of one module.
type annotator struct {
	module
	templates *template.Template // the mappings' Accepts and Gives
}

func newAnnotator(m module) *annotator {
	an := &annotator{module: m}
	an.templates = template.New("").Funcs(template.FuncMap{
		"accepts": an.accepted, "gives": an.given, "array": arrayOf,
		"class":      func(t *analyse.Type) string { return an.className(t.Class) },
		"givenClass": an.givenClass,
		"key":        an.key,
		"givenTo": func(f *analyse.Signature) string {
			if f.Variadic {
				return "..."
			}
			return "[" + strings.Join(each(visible(f.Params), an.given), ", ") + "]"
		},
		"acceptedFrom": func(f *analyse.Signature) string {
			return combined(each(f.Results, an.accepted), "_builtins.object")
		},
	})
	return an
}

// className returns how the module refers to a class.
func (an *annotator) className(c *analyse.Class) string { return an.decorated("%s", c) }

func (an *annotator) decorated(format string, c *analyse.Class) string {
	if c == nil || c.Number == 0 {
		return "_objects.GoObject"
	}
	name := fmt.Sprintf(format, stubName(c))
	if c.Generic != nil {
		at := slices.IndexFunc(c.Generic.Members, func(m *analyse.Member) bool { return m.Class == c })
		member := c.Generic.Members[at]
		name += "[" + strings.Join(each(member.Args, an.typeArgument), ", ") + "]"
	}
	if c.Module != an.Module {
		return fmt.Sprintf("_module%d.%s", slices.Index(an.Extension.Modules, c.Module), name)
	}
	return name
}

func (an *annotator) typeArgument(t *analyse.Type) string {
	if t == nil || t.Memory != mapping.Value {
		return anyType
	}
	return an.given(t)
}

func stubName(c *analyse.Class) string {
	if c.Generic != nil {
		return c.Generic.Name
	}
	return c.Ident
}

// givenClass is the class of a result, which for an interface may have more than its protocol.
func (an *annotator) givenClass(t *analyse.Type) string {
	if hasProtocol(t.Class) && t.Class.HasMoreThanMethods() {
		return an.decorated("_%s_given", t.Class)
	}
	return an.className(t.Class)
}

// accepted returns what a parameter of type t takes.
func (an *annotator) accepted(t *analyse.Type) string {
	text := expand(an.templates, t.Accepts, t)
	if t.Extra != nil {
		text += " | " + t.Extra.Accepts
	}
	if t.TakesDict() {
		own, takesNone := strings.CutSuffix(text, " | None")
		text = own + " | _abc.Mapping[_builtins.str, _typing.Any]"
		if takesNone {
			text = orNone(text)
		}
	}
	if t.TakesRows() {
		text += " | " + mapping.ColumnIn
	}
	if t.IsException() && t.Class.IsPlain() {
		text += " | " + an.className(t.Class) + " | _builtins.type[runtime.GoError]"
	}
	if t.IsFile() {
		text += " | _ext._File"
	} else if t.Mapping == mapping.Interface && !hasProtocol(t.Class) {
		text += " | " + anyType // whatever has its methods
	}
	return text
}

// given returns the type of a result.
func (an *annotator) given(t *analyse.Type) string {
	if t.ShowsClass() && t.Base != "bool" {
		return an.className(t.Class)
	}
	return expand(an.templates, t.Gives, t)
}

// held returns the type of a field, a variable, or an item of a view.
func (an *annotator) held(t *analyse.Type, returns facts.Returns) string {
	switch {
	case t.Mapping == mapping.Box && !t.Elem.IsNamedValue():
		return orNone(an.held(t.Elem, returns))
	case !t.IsContainer() || t.IsLive() || t.IsException(), t.Base == "bytes" && !t.IsArray(returns):
	case !t.IsArray(returns) || returns.Form == facts.ListForm:
		return viewOf(t) + an.itemsOf(t, returns)
	}
	return an.result(t, returns)
}

// itemsOf returns the subscript of the view of a container.
func (an *annotator) itemsOf(t *analyse.Type, returns facts.Returns) string {
	switch t.Base {
	case "dict":
		return "[" + an.key(t.Key) + ", " + an.held(t.Elem, returns) + "]"
	case "set":
		return "[" + an.key(t.Elem) + "]"
	}
	return "[" + an.held(t.Elem, returns) + "]"
}

// key returns the type of the keys of a dict. One that is not its own in both directions is Any.
func (an *annotator) key(t *analyse.Type) string {
	if t.Memory != mapping.Value || t.IsNamedValue() {
		return anyType
	}
	return an.given(t)
}

func each[T any](items []T, annotate func(T) string) []string {
	out := make([]string, len(items))
	for i, item := range items {
		out[i] = annotate(item)
	}
	return out
}

// combined returns the type of several results.
func combined(results []string, none string) string {
	switch len(results) {
	case 0:
		return none
	case 1:
		return results[0]
	}
	return "_builtins.tuple[" + strings.Join(results, ", ") + "]"
}

// common returns the annotation on which a function's instances agree, or Any.
func common(fn *analyse.Function, annotate func(*analyse.Instance) string) string {
	if all := slices.Compact(each(fn.Instances, annotate)); len(all) == 1 {
		return all[0]
	}
	return anyType
}

func orNone(annotation string) string {
	if slices.Contains(strings.Split(annotation, " | "), "None") {
		return annotation
	}
	return annotation + " | None"
}

// inProtocol annotates a type that both Go's and Python's implementations of an interface must fit.
func (an *annotator) inProtocol(t *analyse.Type) string {
	if t.Memory != mapping.Value || t.IsNamedValue() {
		return anyType
	}
	return an.given(t)
}

func isProtocol(fn *analyse.Function) bool {
	return fn.Class != nil && hasProtocol(fn.Class)
}

// hasProtocol reports whether a class's stub is one. That of an error or a file says what Go gives, and not
// what Python implements.
func hasProtocol(c *analyse.Class) bool {
	return c.Kind == analyse.Interface && !c.IsError && !c.IsFile()
}

// isGeneric reports whether fn is one of several that share a stub. They must have the same form, whether or not
// they are of numbers.
func isGeneric(fn *analyse.Function) bool {
	return fn.Class != nil && fn.Class.Generic != nil || strings.Contains(fn.Name, "[")
}

// showsLoops reports whether a function's stub says that it takes tensors or columns for its values, of which self is
// none.
func showsLoops(fn *analyse.Function) bool {
	loops := fn.Elementwise || fn.Instances[0].TakesColumns
	return loops && !isGeneric(fn) && !isProtocol(fn) && (fn.Class == nil || len(fn.Params) > 1)
}

// overloads returns the signatures of a function. An array passes for a number in NumPy's stubs, and a Series for a
// tensor, so only Python's own numbers and buffers are known to give one value.
func (an *annotator) overloads(fn *analyse.Function) []string {
	if overloads := an.byFramework(fn); overloads != nil {
		return overloads
	}
	if !showsLoops(fn) || fn.InferredFrom != nil || len(fn.Instances[0].Results) == 0 {
		return []string{an.signature(fn)}
	}
	return []string{an.parameters(fn, an.oneValue) + " -> " + an.results(fn), an.signature(fn)}
}

// oneValue returns what a parameter takes that cannot be an array or a column.
func (an *annotator) oneValue(t *analyse.Type) string {
	switch {
	case t.IsNumber():
		return "_builtins." + t.Base
	case t.Mapping == mapping.Optional:
		return orNone(an.oneValue(t.Elem))
	case t.Mapping == mapping.Time || t.Mapping == mapping.Duration:
		return an.given(t)
	case t.Base == "bytes":
		return "_builtins.bytes | _builtins.bytearray | _builtins.memoryview"
	}
	return an.accepted(t)
}

// signature returns a function's annotated parameters and result.
func (an *annotator) signature(fn *analyse.Function) string {
	if isProtocol(fn) {
		return an.parameters(fn, an.inProtocol) + " -> " + an.results(fn)
	} else if !showsLoops(fn) {
		return an.parameters(fn, an.accepted) + " -> " + an.results(fn)
	}
	orMany := func(t *analyse.Type) string {
		if fn.Elementwise {
			return an.accepted(t) + " | " + mapping.TensorIn + " | " + mapping.ColumnIn
		}
		return an.accepted(t) + " | " + mapping.ColumnIn
	}
	results := slices.Repeat([]string{anyType}, len(fn.Instances[0].Results))
	return an.parameters(fn, orMany) + " -> " + combined(results, "None")
}

func (an *annotator) parameters(fn *analyse.Function, accepted func(*analyse.Type) string) string {
	return an.parametersWith(fn, accepted, nil, "")
}

// parametersWith is parameters, with one of them required and of the given type.
func (an *annotator) parametersWith(
	fn *analyse.Function, accepted func(*analyse.Type) string, fixed *analyse.Param, itsType string,
) string {
	params := each(fn.Params, func(p *analyse.Param) string {
		if p == fixed && fn.TakesRest(p) {
			return "*" + p.Name + ": " + itsType
		} else if p == fixed {
			return p.Name + ": " + itsType
		}
		return an.parameter(fn, p, accepted)
	})
	return "(" + strings.Join(params, ", ") + ")"
}

func (an *annotator) parameter(fn *analyse.Function, p *analyse.Param, accepted func(*analyse.Type) string) string {
	if fn.IsReceiver(p) {
		return p.Name
	}
	text := p.Name + ": " + inForm(an.parameterType(fn, p, accepted), formOf(fn)) // for what a callable is given
	if fn.TakesRest(p) {
		return "*" + text
	} else if p.Optional {
		return text + " = None"
	}
	return text
}

func (an *annotator) parameterType(fn *analyse.Function, p *analyse.Param, accepted func(*analyse.Type) string) string {
	if fn.TakesRest(p) {
		return common(fn, func(in *analyse.Instance) string { return accepted(in.Params[p.Index].Elem) })
	}
	text := common(fn, func(in *analyse.Instance) string { return accepted(in.Params[p.Index]) })
	if p.Nilable || isSized(fn, p) {
		return orNone(text)
	}
	return text
}

// constructors returns the parameters of each way to call a struct's class.
func (an *annotator) constructors(c *analyse.Class) (all []string) {
	field := func(f *analyse.Field) string { return f.Name + ": " + an.assignedType(f) + " = ..." }
	for _, fn := range c.Makers {
		params := each(fn.Params, func(p *analyse.Param) string { return an.parameter(fn, p, an.accepted) })
		// The fields that are none of its parameters follow those, as keywords.
		others := slices.DeleteFunc(c.OwnFields(), func(f *analyse.Field) bool { return hasParameter(fn, f.Name) })
		if len(others) > 0 && !fn.Variadic {
			params = append(params, "*")
		}
		all = append(all, strings.Join(slices.Concat([]string{selfBeside(fn)}, params, each(others, field)), ", "))
	}
	byFields := strings.Join(append([]string{"self"}, each(c.OwnFields(), field)...), ", ")
	return slices.Compact(append(all, byFields))
}

func isSized(fn *analyse.Function, p *analyse.Param) bool {
	return p.Written && fn.Instances[0].Params[p.Index].IsSized()
}

func (an *annotator) results(fn *analyse.Function) string { return an.resultsIn(fn, formOf(fn)) }

// resultsIn annotates a function's results for a call whose arrays take some form.
func (an *annotator) resultsIn(fn *analyse.Function, form facts.Form) string {
	hasSized := slices.ContainsFunc(fn.Params, func(p *analyse.Param) bool { return isSized(fn, p) })
	if len(fn.Instances[0].Results) == 0 && hasSized {
		return anyType
	}
	results := common(fn, func(in *analyse.Instance) string {
		all := each(in.Results, func(t *analyse.Type) string {
			if fn.IsAccessor {
				return an.held(t, fn.Returns)
			}
			return an.result(t, fn.Returns)
		})
		for i, t := range in.Results {
			switch {
			case isProtocol(fn) && (t.Has(mapping.Tensors|mapping.Items) || t.IsNamedValue()):
				all[i] = anyType
			case isProtocol(fn) && t.Mapping == mapping.Interface:
				all[i] = anyType // what Python returns is only the protocol
			case i < len(fn.GivesNil) && fn.GivesNil[i], fn.Returns.Optional && t.IsNilableContainer():
				all[i] = orNone(all[i])
			}
		}
		if fn.InferredFrom != nil {
			return ndarrays.ReplaceAllLiteralString(combined(all, "None"), anyNDArray)
		}
		return combined(all, "None")
	})
	return inForm(results, form)
}

func (an *annotator) assignedType(f *analyse.Field) string {
	t := f.Set.Instances[0].Params[1]
	if t.IsNil() && t.Mapping != mapping.Any {
		return orNone(an.accepted(t))
	}
	return an.accepted(t)
}
