package analyse

import (
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// This file carries out dlpackgo:returns, and finds which results are arrays.

var forms = map[string]facts.Form{
	"numpy":  facts.NumPyForm,
	"torch":  facts.TorchForm,
	"jax":    facts.JAXForm,
	"tensor": facts.TensorForm,
	"list":   facts.ListForm,
}

// applyReturns carries out one directive. find returns a parameter that takes a tensor.
func (d directive) applyReturns(
	fn *Function, params map[string]*Param, find func(string) (*Param, *Type, error),
) error {
	var named []string
	for _, word := range d.args {
		var err error
		switch key, value, _ := strings.Cut(word, "="); {
		case word == "array":
			err = fn.returnArrays()
		case word == "frame":
			err = fn.returnFrames()
		case word == "optional":
			err = fn.returnOptional()
		case key == "shape":
			err = shapeNextResult(fn, params, value, find)
		case key == "like":
			var like *Param
			if like, _, err = find(value); err == nil {
				named = append(named, word)
				err = d.setForm(fn, facts.NoForm, like.Name)
			}
		case forms[word] != facts.NoForm:
			named = append(named, word)
			err = d.setForm(fn, forms[word], "")
		default:
			err = errors.New("want dlpackgo:returns like=PARAMETER, numpy, torch, jax, tensor, list, array, frame, " +
				"optional or shape=")
		}
		if err != nil {
			return err
		}
	}
	if len(named) > 1 {
		return fmt.Errorf("dlpackgo:returns names one form, not %s", strings.Join(named, " and "))
	}
	return nil
}

func (d directive) setForm(fn *Function, form facts.Form, like string) error {
	if d.isWildcard && fn.hasOwnForm {
		return nil
	}
	// The methods of an interface that Python may implement are not known yet.
	takesInterface := slices.ContainsFunc(fn.Instances[0].Params, func(t *Type) bool {
		return t.Contains(mapping.Interface)
	})
	mayBeArray := func(t *Type) bool {
		return t.Memory&mapping.Tensors != 0 || t.Mapping == mapping.Exporter || t.Mapping == mapping.Any
	}
	if !d.isWildcard && !fn.Elementwise && !takesInterface && !fn.gives(mayBeArray) {
		return errors.New("dlpackgo:returns: the function gives no array")
	}
	fn.Returns.Form = form
	fn.Returns.Like = like
	fn.hasOwnForm = !d.isWildcard
	return nil
}

func (fn *Function) returnArrays() error {
	canBeArray := func(t *Type) bool { return t.Any((*Type).canBeArray) }
	if !slices.ContainsFunc(fn.Instances[0].Results, canBeArray) {
		return errors.New(
			"dlpackgo:returns array: no result is bytes, or a slice of slices, arrays or structs of numbers")
	}
	fn.Returns.Array = true
	return nil
}

func (fn *Function) returnOptional() error {
	if !slices.ContainsFunc(fn.Instances[0].Results, (*Type).IsNilableContainer) {
		return errors.New("dlpackgo:returns optional: no result is a slice or a map")
	}
	fn.Returns.Optional = true
	return nil
}

// applyCLIReturns carries out the command line's dlpackgo:returns for an accessor or a conversion. Those have no
// comment that could hold a directive.
func (a *analyser) applyCLIReturns(of declaration, fn *Function) {
	for _, o := range a.cliDirectives {
		if o.verb == "returns" && o.matches(of) {
			o.applyTo(of, fn, nil)
		}
	}
}

// IsNilableContainer reports whether it is a slice or a map.
func (t *Type) IsNilableContainer() bool {
	switch t.of.Underlying().(type) {
	case *types.Slice, *types.Map:
		return true
	}
	return false
}

// IsGrid reports whether it is a slice of arrays of numbers, other than bytes, that Python gets as one array. That is
// so unless one of the two types has methods, which only a list of objects could offer.
func (t *Type) IsGrid() bool {
	return t.Mapping == mapping.Records && t.Elem.Mapping == mapping.Array &&
		len(exportedMethods(t.of))+len(exportedMethods(t.Elem.of)) == 0
}

// canBeArray reports whether dlpackgo:returns array applies to it.
func (t *Type) canBeArray() bool {
	return t.Mapping == mapping.Records || t.Mapping == mapping.Rows || t.Base == "bytes"
}

// IsArray reports whether a result of this type is one array, under some directives.
func (t *Type) IsArray(returns facts.Returns) bool {
	switch {
	case returns.Frame && t.CanBeFrame():
		return false
	case t.Mapping == mapping.Records:
		return returns.Array || t.IsGrid()
	case t.canBeArray() && (returns.Array || returns.Shaped):
		return true
	case t.Base == "bytes" && gotypes.NameOf(t.of) != nil:
		return !returns.KeepsClasses()
	case t.Base == "bytes":
		return returns.NamesForm()
	}
	return t.Memory&mapping.Tensors != 0 || t.Mapping == mapping.Exporter
}

// ShowsClass reports whether a result of this type is an instance of its named class. For an array whose type has no
// methods it is not, since a framework's own array is then of more use.
func (t *Type) ShowsClass() bool {
	return t.IsNamedValue() && (!t.IsArray(facts.Returns{}) || len(exportedMethods(t.of)) > 0)
}

// DType returns the name of the dtype of the array that it may be, or "" if that depends on the value.
func (t *Type) DType() string {
	switch {
	case t.Sized:
		return "float64"
	case t.Mapping == mapping.DeepImage:
		return "uint16"
	case t.Memory == mapping.Header && !types.IsInterface(t.of):
		return "uint8" // an image
	case t.Elem == nil || t.Elem.Mapping == mapping.Struct:
		return ""
	}
	return dtypeName(t.Elem.of)
}

// gives reports whether Python may get a type of some kind from a function: as a result, in a callable, or written
// back.
func (fn *Function) gives(kind func(*Type) bool) bool {
	for _, in := range fn.Instances {
		given := slices.Clone(in.Results)
		for _, p := range fn.Params {
			t := in.Params[p.Index]
			if p.Written && t.IsSized() {
				given = append(given, t)
			} else if p.Written && t.Memory == mapping.Items {
				given = append(given, t.Elem)
			}
			if fn.Class == nil || p.Index > 0 {
				given = append(given, t.passedToPython()...)
			}
		}
		if slices.ContainsFunc(given, func(t *Type) bool { return t.Any(kind) }) {
			return true
		}
	}
	return false
}

// passedToPython returns the parameters of the callables that an argument may be or hold, and of the methods that it
// may implement.
func (t *Type) passedToPython() (params []*Type) {
	switch {
	case t == nil:
		return nil
	case t.Signature != nil:
		return t.Signature.Params
	case t.Mapping == mapping.Interface:
		for _, method := range t.Class.Proxy {
			params = append(params, method.Func.passedToPython()...)
		}
	}
	return append(params, t.Elem.passedToPython()...)
}

// NeedsNumPy reports whether a program may get an ndarray without having passed one.
func (e *Extension) NeedsNumPy() bool {
	return slices.ContainsFunc(e.AllFunctions(), func(fn *Function) bool {
		if form := fn.Returns.Form; form != facts.NoForm {
			return form == facts.NumPyForm
		}
		return fn.gives(func(t *Type) bool {
			isTensor := t.Memory == mapping.Handle || t.Mapping == mapping.Exporter ||
				t.ShowsClass() && fn.Returns.KeepsClasses()
			return t.Mapping == mapping.Any || t.IsArray(fn.Returns) && !isTensor
		})
	})
}
