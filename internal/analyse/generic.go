package analyse

import (
	"errors"
	"go/types"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/flow"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// maxInstances is enough for two unconstrained type parameters.
const maxInstances = 256

// elementRows has a row for each dtype. The first type of a row that a constraint allows stands for the dtype.
var elementRows = [][]types.BasicKind{
	{types.Float64}, {types.Float32}, {types.Int64, types.Int}, {types.Int32}, {types.Int16}, {types.Int8},
	{types.Uint64, types.Uint}, {types.Uint32}, {types.Uint16}, {types.Uint8},
	{types.Complex128}, {types.Complex64}, {types.Bool},
}

// elementsFor returns the element types that a type parameter can take.
func (a *analyser) elementsFor(param *types.TypeParam) (found []types.Type) {
	constraint := param.Constraint().Underlying().(*types.Interface)
	for _, row := range elementRows {
		isAllowed := func(k types.BasicKind) bool { return types.Satisfies(types.Typ[k], constraint) }
		if at := slices.IndexFunc(row, isAllowed); at >= 0 {
			found = append(found, types.Typ[row[at]])
		}
	}
	// The 16-bit floats satisfy ~uint16, but arithmetic on their bits would be nonsense.
	takesAnyElement := constraint.Empty() || gotypes.IsNamed(param.Constraint(), mapping.DLPack, "Element")
	if takesAnyElement || !types.Satisfies(types.Typ[types.Uint16], constraint) {
		for _, name := range []string{".Float16", ".BFloat16"} {
			half := mapping.Lookup(mapping.DLPack+name, a.program.Imported)
			if half != nil && types.Satisfies(half, constraint) {
				found = append(found, half)
			}
		}
	}
	return found
}

// sliceElement returns E for a type parameter that is constrained to ~[]E, where E is another one.
func sliceElement(param *types.TypeParam) *types.TypeParam {
	if slice, ok := coreOf(param).(*types.Slice); ok {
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
		args := slices.Collect(t.TypeArgs().Types())
		return slices.ContainsFunc(args, func(arg types.Type) bool { return mentions(arg, param) })
	case interface{ Elem() types.Type }:
		return mentions(t.Elem(), param)
	}
	return false
}

// inferredFrom returns the positions, among the parameters that Python sees, of those whose dtype tells which type
// param is.
func inferredFrom(sig *types.Signature, param *types.TypeParam) (found []int) {
	position := 0
	for v := range sig.Params().Variables() {
		if mapping.MemoryOf(v.Type()) == mapping.Hidden {
			continue
		}
		if mentions(v.Type(), param) && revealsTypeParam(v.Type(), param) {
			found = append(found, position)
		}
		position++
	}
	return found
}

// genericFunction binds a generic function. If the dtypes of its arguments can choose the instance, it is one Python
// function. Otherwise Python subscripts it.
func (a *analyser) genericFunction(obj *types.Func) error {
	fn := a.byDType(obj)
	if fn == nil {
		return a.subscriptedFunction(obj)
	}
	var summaries []flow.Summary
	for _, in := range fn.Instances {
		summaries = append(summaries, a.program.Function(obj, in.typeArgs))
	}
	a.addFunction(fn, a.declare(a.module, declaration{obj, nil}, snake(obj.Name())))
	a.describe(fn, obj, summaries)
	return nil
}

// byDType returns a function with an instance for each combination of element types, or nil if the dtypes of its
// arguments cannot choose among those.
func (a *analyser) byDType(obj *types.Func) *Function {
	fn := &Function{InferredFrom: a.inferredByDType(obj.Signature())}
	if fn.InferredFrom == nil {
		return nil
	}
	list := newInstanceList(obj.Signature())
	choices := list.combinations(a.elementsFor)
	if len(list.free) == 1 {
		text := []types.Type{types.Typ[types.String]}
		if _, err := a.instanceOf(obj, list.complete(text)); err == nil {
			choices = append(choices, text)
		}
	}
	list.addChoices(choices, len(choices))
	if len(list.all) < len(choices) {
		return nil // some dtypes would have no instance
	}
	for _, args := range list.all {
		instance, err := a.instanceOf(obj, args)
		if err != nil || instance.needsSubscript() {
			return nil
		}
		for _, t := range list.choiceIn(args) {
			spelled, _ := a.speller.spell(t) // instanceOf has spelled it already
			instance.Elements = append(instance.Elements, spelled)
		}
		fn.Instances = append(fn.Instances, instance)
	}
	return fn
}

// inferredByDType returns those parameters for each element type parameter. It returns nil if a type parameter is
// neither an element type that an argument reveals nor a slice of one, or if there would be too many instances.
func (a *analyser) inferredByDType(generic *types.Signature) (all [][]int) {
	instances := 1
	for param := range generic.TypeParams().TypeParams() {
		if sliceElement(param) != nil {
			continue
		}
		instances *= len(a.elementsFor(param))
		by := inferredFrom(generic, param)
		if instances == 0 || instances > maxInstances || len(by) == 0 {
			return nil
		}
		all = append(all, by)
	}
	return all
}

// needsSubscript reports whether a signature has an object of a generic type. Such an object has no dtype to choose by,
// and its class exists only for the type arguments that subscript.go picks.
func (sig *Signature) needsSubscript() bool {
	isGenericObject := func(t *Type) bool {
		if t.Signature != nil {
			return t.Signature.needsSubscript()
		}
		return t.HasClass && isGenericInstance(gotypes.Pointee(t.of))
	}
	return slices.ContainsFunc(slices.Concat(sig.Params, sig.Results), func(t *Type) bool {
		return t.Any(isGenericObject)
	})
}

func (a *analyser) instanceOf(obj *types.Func, args []types.Type) (*Instance, error) {
	if len(args) == 0 {
		return nil, errors.New("its type parameters are nested too deeply")
	}
	spelled := make([]string, len(args))
	sig, err := types.Instantiate(nil, obj.Type(), args, true)
	for i := 0; err == nil && i < len(args); i++ {
		spelled[i], err = a.speller.spell(args[i])
	}
	if err != nil {
		return nil, err
	}
	instance := &Instance{Target: a.speller.object(obj) + "[" + strings.Join(spelled, ", ") + "]", typeArgs: args}
	instance.Signature, err = a.convertSignature(sig.(*types.Signature), mapping.Parameter, mapping.Result)
	return instance, err
}
