package analyse

import (
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/dlpackgo/dlpackgo/internal/flow"
)

// maxInstances is enough for two unconstrained type parameters.
const maxInstances = 256

// Each row is one dtype. The first type of a row that a constraint allows stands for it.
var elementRows = [][]types.BasicKind{
	{types.Float64}, {types.Float32}, {types.Int64, types.Int}, {types.Int32}, {types.Int16}, {types.Int8},
	{types.Uint64, types.Uint}, {types.Uint32}, {types.Uint16}, {types.Uint8},
	{types.Complex128}, {types.Complex64}, {types.Bool},
}

// elementsFor returns the element types that a type parameter can take.
func (a *analyser) elementsFor(param *types.TypeParam) (found []types.Type) {
	constraint := param.Constraint().Underlying().(*types.Interface)
	for _, row := range elementRows {
		if at := slices.IndexFunc(row, func(k types.BasicKind) bool { return types.Satisfies(types.Typ[k], constraint) }); at >= 0 {
			found = append(found, types.Typ[row[at]])
		}
	}
	// The 16-bit floats satisfy ~uint16, but arithmetic on their bits would be nonsense.
	name, _ := nameOf(param.Constraint())
	if constraint.Empty() || name == dlpackPath+".Element" || !types.Satisfies(types.Typ[types.Uint16], constraint) {
		for p := range packages.Postorder([]*packages.Package{a.pkg}) {
			for _, half := range []string{"Float16", "BFloat16"} {
				if p.PkgPath == dlpackPath && types.Satisfies(p.Types.Scope().Lookup(half).Type(), constraint) {
					found = append(found, p.Types.Scope().Lookup(half).Type())
				}
			}
		}
	}
	return found
}

// sliceElement returns E for a type parameter that is constrained to ~[]E, where E is another one.
func sliceElement(param *types.TypeParam) *types.TypeParam {
	constraint := param.Constraint().Underlying().(*types.Interface)
	if constraint.NumEmbeddeds() != 1 {
		return nil
	}
	term := constraint.EmbeddedType(0)
	if union, ok := term.(*types.Union); ok && union.Len() == 1 {
		term = union.Term(0).Type()
	}
	if slice, ok := term.(*types.Slice); ok {
		element, _ := slice.Elem().(*types.TypeParam)
		return element
	}
	return nil
}

// mentions reports whether the values of t show which type param is.
func mentions(t types.Type, param *types.TypeParam) bool {
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return t == param || sliceElement(t) == param
	case *types.Named:
		return slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), func(arg types.Type) bool { return mentions(arg, param) })
	case interface{ Elem() types.Type }:
		return mentions(t.Elem(), param)
	}
	return false
}

// deciders returns the positions, among the parameters that Python sees, of those that mention param.
func deciders(sig *types.Signature, param *types.TypeParam) (found []int) {
	position := 0
	for v := range sig.Params().Variables() {
		if name, _ := nameOf(v.Type()); knownKinds[name] == Context {
			continue
		}
		if _, isFunc := v.Type().Underlying().(*types.Signature); !isFunc && mentions(v.Type(), param) {
			found = append(found, position)
		}
		position++
	}
	return found
}

func (a *analyser) genericFunction(obj *types.Func) (*Function, []flow.Summary, error) {
	fn, generic := &Function{}, obj.Signature()
	var free []*types.TypeParam
	choices := [][]types.Type{nil}
	for param := range generic.TypeParams().TypeParams() {
		if sliceElement(param) != nil {
			continue
		}
		elements, by := a.elementsFor(param), deciders(generic, param)
		switch {
		case len(elements) == 0:
			return nil, nil, fmt.Errorf("type parameter %s is not over element types", param)
		case len(by) == 0:
			return nil, nil, fmt.Errorf("no argument decides type parameter %s", param)
		case len(choices)*len(elements) > maxInstances:
			return nil, nil, fmt.Errorf("its type parameters have more than %d combinations", maxInstances)
		}
		var longer [][]types.Type
		for _, choice := range choices {
			for _, element := range elements {
				longer = append(longer, append(slices.Clone(choice), element))
			}
		}
		free, choices, fn.Deciders = append(free, param), longer, append(fn.Deciders, by)
	}

	var summaries []flow.Summary
	for _, choice := range choices {
		instance, args, err := a.instantiate(obj, free, choice)
		if err != nil {
			return nil, nil, err
		}
		fn.Instances = append(fn.Instances, instance)
		summaries = append(summaries, a.program.Function(obj, args))
	}
	return fn, summaries, nil
}

func (a *analyser) instantiate(obj *types.Func, free []*types.TypeParam, choice []types.Type) (*Instance, []types.Type, error) {
	instance := &Instance{}
	var args []types.Type
	var spelled []string
	for param := range obj.Signature().TypeParams().TypeParams() {
		var arg types.Type
		if at := slices.Index(free, param); at >= 0 {
			arg = choice[at]
		} else if at := slices.Index(free, sliceElement(param)); at >= 0 {
			arg = types.NewSlice(choice[at])
		} else {
			return nil, nil, errors.New("its type parameters are nested too deeply")
		}
		text, _ := a.speller.spell(arg)
		args, spelled = append(args, arg), append(spelled, text)
		if slices.Contains(free, param) {
			instance.Elements = append(instance.Elements, text)
		}
	}
	sig, err := types.Instantiate(nil, obj.Type(), args, true)
	if err != nil {
		return nil, nil, err
	}
	instance.Target = a.speller.object(obj) + "[" + strings.Join(spelled, ", ") + "]"
	instance.Signature, err = a.convertSignature(sig.(*types.Signature), parameter, result)
	return instance, args, err
}
