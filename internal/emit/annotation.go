package emit

import (
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
)

// Annotations reach even built-in types through private names, since a Go function may be called List or Int.
const (
	anyType    = "_typing.Any"
	tensorIn   = "_ext._TensorLike"
	tensorType = "_ext.Tensor"
)

var numbersIn = map[string]string{
	"bool":    "_builtins.bool",
	"int":     "_typing.SupportsIndex",
	"float":   "_typing.SupportsFloat",
	"complex": "_builtins.complex | _typing.SupportsComplex | _typing.SupportsFloat",
}

// accepted returns what a parameter of type t takes.
func accepted(t *analyse.Type) string {
	switch t.Kind {
	case analyse.Number:
		return numbersIn[t.Name]
	case analyse.String:
		return "_builtins.str"
	case analyse.Slice, analyse.Array, analyse.Rows:
		return tensorIn + " | _abc.Sequence[" + accepted(t.Elem) + "] | None"
	case analyse.List:
		return "_abc.Sequence[" + accepted(t.Elem) + "] | None"
	case analyse.Map:
		return "_abc.Mapping[" + given(t.Key, "") + ", " + accepted(t.Elem) + "] | None"
	case analyse.Object:
		if t.Class.Constructor == nil {
			return "_objects.GoObject | None" // whether it satisfies the interface is for Go to say
		}
		if t.IsDeepImage() {
			return t.Class.Name + " | " + tensorIn + " | None"
		}
		return t.Class.Name + " | None"
	case analyse.Struct:
		return t.Class.Name
	case analyse.Any, analyse.Python:
		return "_builtins.object"
	case analyse.Func:
		params := each(visible(t.Signature.Params), func(t *analyse.Type) string { return given(t, tensorType) })
		return "_abc.Callable[[" + strings.Join(params, ", ") + "], " +
			combined(each(t.Signature.Results, accepted), "_builtins.object") + "]"
	}
	return tensorIn
}

// given returns the type of a result, where a tensor has the type tensor.
func given(t *analyse.Type, tensor string) string {
	switch t.Kind {
	case analyse.Number:
		return "_builtins." + t.Name
	case analyse.String:
		return "_builtins.str"
	case analyse.Rows:
		return tensor + " | " + anyType // a list if ragged
	case analyse.List:
		return "_builtins.list[" + given(t.Elem, tensor) + "]"
	case analyse.Map:
		return "_builtins.dict[" + given(t.Key, tensor) + ", " + given(t.Elem, tensor) + "]"
	case analyse.Object, analyse.Struct:
		return t.Class.Name
	case analyse.Any, analyse.Python:
		return anyType
	case analyse.Seq, analyse.SeqOrError:
		return "_ext._Iterator[" + given(t.Elem, tensor) + "]"
	case analyse.SeqOfPairs:
		return "_ext._Iterator[" + combined([]string{given(t.Key, tensor), given(t.Elem, tensor)}, "") + "]"
	}
	return tensor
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

// signature returns a function's annotated parameters and result.
func signature(fn *analyse.Function) string {
	params := each(fn.Params, func(p *analyse.Param) string {
		switch {
		case fn.Class != nil && p.Index == 0:
			return p.Name
		case isVariadic(fn) && p == fn.Params[len(fn.Params)-1]:
			return "*" + p.Name + ": " + common(fn, func(in *analyse.Instance) string { return accepted(in.Params[p.Index].Elem) })
		}
		return p.Name + ": " + common(fn, func(in *analyse.Instance) string { return accepted(in.Params[p.Index]) })
	})
	tensor := tensorType
	if fn.Like != "" {
		tensor = anyType
	}
	return "(" + strings.Join(params, ", ") + ") -> " + common(fn, func(in *analyse.Instance) string {
		return combined(each(in.Results, func(t *analyse.Type) string { return given(t, tensor) }), "None")
	})
}

func fieldType(f *analyse.Field) string {
	if f.Get == nil {
		return "_typing.NoReturn"
	}
	return given(f.Get.Instances[0].Results[0], tensorType)
}

func assignedType(f *analyse.Field) string {
	t := f.Set.Instances[0].Params[1]
	if t.Kind == analyse.Tensor || t.Kind == analyse.Gonum || t.Kind == analyse.Image {
		return accepted(t) + " | None"
	}
	return accepted(t)
}
