package analyse

import (
	"errors"
	"fmt"
	"go/types"
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// convert finds the conversion of a type, or says why it has none.
func (a *analyser) convert(t types.Type, at mapping.Place) (out *Type, err error) {
	if real := a.standIns[t]; real != nil {
		class, err := a.requiredClass(gotypes.Pointee(real), Unnamed)
		return &Type{Mapping: mapping.Unnamed, Go: "any", Class: class, of: real}, err
	}
	out = &Type{Mapping: mapping.Of(t), of: t, chosenFields: a.out.chosenFields}
	if out.Go, err = a.speller.spell(t); err != nil {
		return nil, err
	}
	switch {
	case out.Mapping != nil && out.Only.Includes(at):
	case out.Mapping != nil && out.Names != nil:
		return nil, fmt.Errorf("%s cannot stand there", show(t))
	case gotypes.IsChannel(t):
		return nil, fmt.Errorf(
			"%s has no Python form: only a <-chan parameter, and a result to receive from, have one", show(t))
	default:
		return nil, mapping.Unsupported(t)
	}
	if slices.Contains(a.converting, t) && out.Mapping == mapping.Func {
		out.Class, _ = a.classes.At(t).(*Class)
		return out, nil // a func type that mentions itself takes only Go's funcs there
	} else if slices.Contains(a.converting, t) {
		return nil, fmt.Errorf("%s contains itself", show(t))
	}
	a.converting = append(a.converting, t)
	defer func() { a.converting = a.converting[:len(a.converting)-1] }()

	var inner []types.Type
	if out.Inner != nil {
		inner, err = out.Inner(t)
	}
	for i := 0; i < len(inner) && err == nil; i++ {
		out.Key = out.Elem
		out.Elem, err = a.convert(inner[i], mapping.Nested)
	}
	if err != nil {
		return nil, err
	}
	for _, extra := range mapping.Extras {
		its := mapping.Lookup(extra.Name, a.program.Imported)
		if its != nil && types.Identical(gotypes.Pointee(t), its) && out.Elem == nil {
			out.Extra = extra
		}
	}
	switch {
	case out.Mapping == mapping.Func:
		sig := t.Underlying().(*types.Signature)
		out.Class = a.optionalClass(out)
		// If the signature cannot be converted, only Go can make such a func.
		out.Signature, _ = a.convertSignature(sig, mapping.Nested, mapping.Nested)
		return out, nil
	case out.HasClass:
		out.Class, err = a.classOf(t)
	case out.Base != "":
		out.Class = a.optionalClass(out)
	}
	return out, err
}

// convertOrStandIn is convert for a parameter, a result or a field. If generated code cannot write the type, it returns
// a stand-in, since reflection can reach those places whatever their types.
func (a *analyser) convertOrStandIn(t types.Type, at mapping.Place) (*Type, error) {
	out, err := a.convert(t, at)
	if err == nil || at == mapping.Nested || errors.Is(err, errNoNewClasses) {
		return out, err
	}
	if out, failure := a.convert(a.standIn(t, at, 0), at); failure == nil {
		out.StandIn = true
		return out, nil
	}
	return nil, err
}

// standIn returns a type like t that generated code can write, or t if there is none. It has an empty interface in
// place of each object whose type cannot be written, and the underlying type in place of each such plain value.
func (a *analyser) standIn(t types.Type, at mapping.Place, depth int) types.Type {
	if _, err := a.convert(t, at); err == nil || depth > maxStandInDepth {
		return t
	}
	inner := func(t types.Type) types.Type { return a.standIn(t, mapping.Nested, depth+1) }
	_, isNamed := types.Unalias(t).(*types.Named)
	var plain types.Type
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u
	case *types.Slice:
		plain = types.NewSlice(inner(u.Elem()))
	case *types.Array:
		plain = types.NewArray(inner(u.Elem()), u.Len())
	case *types.Map:
		plain = types.NewMap(inner(u.Key()), inner(u.Elem()))
	case *types.Chan:
		return u
	case *types.Signature, *types.Interface:
		// Python can make one of these, unless Go is to give it with methods of its own.
		_, err := a.convert(u, at)
		if err != nil || mapping.Of(t).Names != nil || a.skipsType(t) {
			break
		}
		if at == mapping.Parameter && types.IsInterface(t) || len(exportedMethods(t)) == 0 {
			return u
		}
	case *types.Pointer:
		if gotypes.NameOf(t) == nil && !gotypes.IsStruct(u.Elem()) {
			return t
		}
	}
	isItself := func(part types.Type) bool { return part == t }
	switch m := mapping.Of(t); {
	case plain != nil && (!isNamed || len(exportedMethods(t)) == 0 && !gotypes.LeadsTo(t, isItself)):
		return plain
	case m != nil && m.Memory == mapping.Sequence:
		return t.Underlying()
	case m != nil && m.Names != nil && (m != mapping.Context || at != mapping.Result):
		return t
	}
	object := types.NewNamed(types.NewTypeName(0, nil, "any", nil), types.NewInterfaceType(nil, nil), nil)
	a.standIns[object] = t
	return object
}

const maxStandInDepth = 8

func (a *analyser) convertSignature(sig *types.Signature, params, results mapping.Place) (*Signature, error) {
	out := &Signature{Variadic: sig.Variadic()}
	for i := range sig.Params().Len() {
		v, at := sig.Params().At(i), params
		if mapping.MemoryOf(v.Type()) == mapping.Hidden {
			at = mapping.Parameter // hidden from a callable too
		}
		t, err := a.convertOrStandIn(v.Type(), at)
		if err != nil {
			return nil, fmt.Errorf("parameter %s: %w", parameterName(v, i), err)
		}
		out.Params = append(out.Params, t)
	}
	for i := range sig.Results().Len() {
		v := sig.Results().At(i)
		if i == sig.Results().Len()-1 && gotypes.IsError(v.Type()) {
			out.Fails = true
			break
		}
		t, err := a.convertOrStandIn(v.Type(), results)
		if err != nil {
			return nil, fmt.Errorf("result: %w", err)
		}
		out.Results = append(out.Results, t)
	}
	return out, nil
}

// offerInAny adds the types whose codecs serve inside an any, if the module can give one.
func (a *analyser) offerInAny(functions []*Function) {
	hasAny := func(t *Type) bool { return t.Contains(mapping.Any) }
	givesAny := func(fn *Function) bool {
		if slices.ContainsFunc(fn.Instances[0].Results, hasAny) {
			return true
		}
		return slices.ContainsFunc(fn.Params, func(p *Param) bool {
			t := fn.typeOf(p)
			return p.Written && hasAny(t) || t.Signature != nil && slices.ContainsFunc(t.Signature.Params, hasAny)
		})
	}
	if !slices.ContainsFunc(functions, givesAny) {
		return
	}
	for _, m := range mapping.All {
		if m.InAny == mapping.Offered && mapping.Lookup(m.Names[0], a.program.Imported) != nil {
			if t, err := a.convert(mapping.Lookup(m.Names[0], a.program.Imported), mapping.Result); err == nil {
				a.out.InAny = append(a.out.InAny, t)
			}
		}
	}
}
