package emit

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// The type of an array that a function gives depends on its directives and its arguments. An annotation is first
// written for a call to which no framework comes, and this file rewrites it for the others.

const (
	anyNDArray    = "_ext.NDArray[" + anyType + "]"
	frameworkType = "_ext._Framework"
)

var (
	ndarrays = regexp.MustCompile(`_ext\.NDArray\[[\w.]+\]`)
	arrays   = regexp.MustCompile(ndarrays.String() + `|_ext\.Tensor\b`)
)

// arrayOf annotates the array that t is where no framework comes.
func arrayOf(t *analyse.Type) string {
	switch dtype := t.DType(); dtype {
	case "":
		return anyNDArray
	case "bfloat16":
		return mapping.TensorOut
	case "bool":
		return "_ext.NDArray[_numpy.bool_]"
	default:
		return "_ext.NDArray[_numpy." + dtype + "]"
	}
}

// inForm rewrites an annotation for a call whose arrays take some form. Of one that is not known, they are Any.
func inForm(annotation string, form facts.Form) string {
	switch form {
	case facts.DefaultForm:
		return annotation
	case facts.NumPyForm:
		return strings.ReplaceAll(annotation, mapping.TensorOut, anyNDArray)
	case facts.TensorForm:
		return arrays.ReplaceAllLiteralString(annotation, mapping.TensorOut)
	case facts.ListForm:
		return arrays.ReplaceAllLiteralString(annotation, "_builtins.list["+anyType+"]")
	case facts.OtherForm:
		return arrays.ReplaceAllLiteralString(annotation, frameworkType)
	}
	return arrays.ReplaceAllLiteralString(annotation, anyType)
}

// formChoosers returns the parameters whose framework a function's arrays may take, in their order.
func formChoosers(fn *analyse.Function) []*analyse.Param {
	return slices.DeleteFunc(slices.Clone(fn.Params), func(p *analyse.Param) bool {
		isPassedOver := fn.Returns.Form != facts.NoForm || fn.Returns.Like != "" && fn.Returns.Like != p.Name
		return fn.IsReceiver(p) || isPassedOver || !fn.Instances[0].Params[p.Index].Has(mapping.Tensors)
	})
}

// formOf returns the form of a function's arrays whatever its arguments, or NoForm if those decide.
func formOf(fn *analyse.Function) facts.Form {
	if fn.Returns.Form == facts.NoForm && len(formChoosers(fn)) == 0 {
		return facts.DefaultForm
	}
	return fn.Returns.Form
}

// byFramework returns the overloads of a function whose arrays follow its first array argument, or nil if that
// cannot be said.
func (an *annotator) byFramework(fn *analyse.Function) []string {
	choosers, plain := formChoosers(fn), an.resultsIn(fn, facts.DefaultForm)
	if len(choosers) == 0 || !arrays.MatchString(plain) || isGeneric(fn) || isProtocol(fn) {
		return nil
	}
	first := choosers[0]
	followsDefault := slices.ContainsFunc(fn.Params, func(p *analyse.Param) bool {
		return p.Optional && p.Index < first.Index
	})
	if followsDefault || !fn.Instances[0].Params[first.Index].IsTensor() {
		return nil
	}
	overload := func(argument string, form facts.Form) string {
		return an.parametersWith(fn, an.accepted, first, argument) + " -> " + an.resultsIn(fn, form)
	}
	overloads := []string{overload(frameworkType, facts.OtherForm)}
	if len(choosers) > 1 || an.resultsIn(fn, facts.NumPyForm) != plain {
		overloads = append(overloads, overload(anyNDArray, facts.NumPyForm))
	}
	if len(choosers) > 1 {
		return append(overloads, an.signature(fn))
	}
	return append(overloads, an.parameters(fn, an.accepted)+" -> "+plain)
}

// result annotates one under a function's directives.
func (an *annotator) result(t *analyse.Type, returns facts.Returns) string {
	changes := func(t *analyse.Type) bool {
		return t.IsArray(returns) && (!t.IsArray(facts.Returns{}) || t.ShowsClass() && !returns.KeepsClasses())
	}
	switch {
	case returns.Frame && t.CanBeFrame():
		return "runtime.Frame"
	case returns.Frame && t.Any((*analyse.Type).CanBeFrame):
		return anyType
	case t.IsArray(returns) && t.ShowsClass() && returns.KeepsClasses() && (t.IsLive() || t.Base == "Tensor"):
		return an.given(t)
	case changes(t):
		return arrayOf(t)
	case t.Elem.Any(changes):
		return anyType
	}
	return an.given(t)
}
