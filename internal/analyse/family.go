package analyse

import (
	"cmp"
	"errors"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/dlpackgo/dlpackgo/internal/flow"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// Go compiles only the instances that code names, so this file chooses those that Python is likely to ask for.

const (
	maxMixed   = 3  // type parameters that are combined in every way; more are all given one type
	maxMembers = 27 // enough for those, with three types each
)

var errNoInstance = errors.New("no type that Python has satisfies its constraints")

type genericType interface {
	types.Type
	TypeParams() *types.TypeParamList
}

// An instantiation is a place where a package names an instance.
type instantiation struct {
	generic types.Object
	args    []types.Type
}

func instantiations(pkg *packages.Package) (found []instantiation) {
	byPosition := func(x, y *ast.Ident) int {
		from, to := pkg.Fset.Position(x.Pos()), pkg.Fset.Position(y.Pos())
		return cmp.Or(strings.Compare(from.Filename, to.Filename), from.Offset-to.Offset)
	}
	for _, name := range slices.SortedFunc(maps.Keys(pkg.TypesInfo.Instances), byPosition) {
		if args := slices.Collect(pkg.TypesInfo.Instances[name].TypeArgs.Types()); !slices.ContainsFunc(args, gotypes.Open) {
			found = append(found, instantiation{pkg.TypesInfo.Uses[name], args})
		}
	}
	return found
}

// coreOf returns the one type that a constraint such as ~[]E names, or nil.
func coreOf(param *types.TypeParam) types.Type {
	for term := range param.Constraint().Underlying().(*types.Interface).EmbeddedTypes() {
		if union, ok := term.(*types.Union); ok && union.Len() == 1 {
			term = union.Term(0).Type()
		}
		if _, isContainer := term.(interface{ Elem() types.Type }); isContainer && gotypes.Open(term) {
			return term
		}
	}
	return nil
}

// completeArguments adds to the types chosen for the free parameters those that follow from them. It returns nil if it cannot.
func completeArguments(params *types.TypeParamList, free []*types.TypeParam, choice []types.Type) (args []types.Type) {
	var substitute func(t types.Type, depth int) types.Type
	substitute = func(t types.Type, depth int) types.Type {
		switch u := t.(type) {
		case *types.TypeParam:
			if at := slices.Index(free, u); at >= 0 && at < len(choice) {
				return choice[at]
			} else if coreOf(u) != nil && depth < params.Len() {
				return substitute(coreOf(u), depth+1)
			}
		case *types.Slice:
			return types.NewSlice(substitute(u.Elem(), depth))
		case *types.Pointer:
			return types.NewPointer(substitute(u.Elem(), depth))
		case *types.Map:
			return types.NewMap(substitute(u.Key(), depth), substitute(u.Elem(), depth))
		}
		return t
	}
	for param := range params.TypeParams() {
		args = append(args, substitute(param, 0))
	}
	if slices.ContainsFunc(args, gotypes.Open) {
		return nil
	}
	return args
}

func freeParams(params *types.TypeParamList) []*types.TypeParam {
	return slices.DeleteFunc(slices.Collect(params.TypeParams()), func(p *types.TypeParam) bool { return coreOf(p) != nil })
}

// candidates returns the types to try for one of n type parameters. Integers come before floats, which would take them too.
func (a *analyser) candidates(param *types.TypeParam, n int) (found []types.Type) {
	constraint, elements := param.Constraint().Underlying().(*types.Interface), a.elementsFor(param)
	for _, name := range []string{"int", "float"} {
		if at := slices.IndexFunc(elements, func(t types.Type) bool { return mapping.NumberName(t) == name }); at >= 0 {
			found = append(found, elements[at])
		}
	}
	takesText := types.Satisfies(types.Typ[types.String], constraint)
	for _, t := range elements {
		if (n == 1 && (!takesText || t == types.Typ[types.Float32]) || len(found) == 0) && !slices.Contains(found, t) {
			found = append(found, t)
		}
	}
	if takesText {
		found = append(found, types.Typ[types.String])
	}
	if constraint.Empty() && n <= 2 {
		found = append(found, types.Universe.Lookup("any").Type())
	}
	if len(found) > 0 {
		return found
	}
	// A constraint with methods is met by the package's own types, if by any.
	for _, obj := range a.module.exported {
		if _, isType := obj.(*types.TypeName); isType && !gotypes.Open(obj.Type()) {
			found = append(found, obj.Type(), types.NewPointer(obj.Type()))
		}
	}
	return found
}

// typeArguments returns those of the instances to compile. related reports whether the instances of a declaration suit too.
func (a *analyser) typeArguments(generic genericType, related func(types.Object) bool) (all [][]types.Type) {
	add := func(args []types.Type) {
		same := func(known []types.Type) bool { return slices.EqualFunc(known, args, types.Identical) }
		if len(args) == generic.TypeParams().Len() && !slices.ContainsFunc(all, same) {
			if _, err := types.Instantiate(nil, generic, args, true); err == nil {
				all = append(all, args)
			}
		}
	}
	free, choices := freeParams(generic.TypeParams()), [][]types.Type{nil}
	if len(free) > maxMixed {
		choices = nil
		for _, t := range a.candidates(free[0], len(free)) {
			choices = append(choices, slices.Repeat([]types.Type{t}, len(free)))
		}
	}
	for i := 0; i < len(free) && len(free) <= maxMixed; i++ {
		choices = extend(choices, a.candidates(free[i], len(free)))
	}
	for i := 0; i < len(choices) && len(all) < maxMembers; i++ {
		add(completeArguments(generic.TypeParams(), free, choices[i]))
	}
	for _, named := range a.named {
		if related(named.generic) {
			add(named.args)
		}
	}
	return all
}

// newMember names the type arguments as Python's subscript does.
func (a *analyser) newMember(args []types.Type) *Member {
	m := new(Member)
	for _, t := range args {
		name := bareName(types.Unalias(gotypes.Pointee(t)))
		m.Key = append(m.Key, cmp.Or(pythonNames[name], name))
		converted, _ := a.convert(t, mapping.Nested)
		m.Args = append(m.Args, converted)
	}
	return m
}

var pythonNames = map[string]string{
	"byte": "uint8", "rune": "int32", "string": "str", "any": "object", "interface{}": "object", "Float16": "float16", "BFloat16": "bfloat16",
}

// familyOf returns the family of one of the roots' generic declarations, or nil.
func (a *analyser) familyOf(obj types.Object) *Family {
	m := a.modules[obj.Pkg()]
	if a.families[obj] == nil && m != nil && obj.Exported() {
		name := obj.Name()
		if _, isFunction := obj.(*types.Func); isFunction {
			name = snake(name)
		}
		a.families[obj] = &Family{Name: a.reserve(m.names, name, obj.Name()), Doc: a.comments.doc(obj), Module: m}
		m.Families = append(m.Families, a.families[obj])
	}
	return a.families[obj]
}

func (a *analyser) genericType(obj *types.TypeName, generic genericType) error {
	why, bound := errNoInstance, false
	for _, args := range a.typeArguments(generic, func(named types.Object) bool { return named == obj }) {
		instance, _ := types.Instantiate(nil, generic, args, false)
		class, err := a.declaredClass(instance)
		if bound = bound || err == nil; class == nil {
			why = cmp.Or(err, why)
			continue
		}
		if a.bindUsed(class); obj.IsAlias() {
			member, family := a.newMember(args), a.familyOf(obj)
			member.Class, family.Members = class, append(family.Members, member)
		}
	}
	if named, ok := generic.(*types.Named); ok && a.families[obj] == nil {
		a.reportMethods(named, why)
	}
	if bound {
		return nil
	}
	return why
}

func (a *analyser) functionFamily(obj *types.Func) error {
	sig := obj.Signature()
	free := freeParams(sig.TypeParams())
	related := func(named types.Object) bool {
		is := func(t types.Type) bool { return gotypes.NameOf(element(t)) == named }
		return named == obj || gotypes.AnyOf(sig.Params(), is) || gotypes.AnyOf(sig.Results(), is)
	}
	why := errNoInstance
	for _, args := range a.typeArguments(sig, related) {
		instance, err := a.instanceOf(obj, args)
		if err != nil {
			why = err
			continue
		}
		var chosen []types.Type
		for _, param := range free {
			chosen = append(chosen, args[param.Index()])
		}
		family, member := a.familyOf(obj), a.newMember(chosen)
		if slices.ContainsFunc(family.Members, func(m *Member) bool { return slices.Equal(m.Key, member.Key) }) {
			continue
		}
		fn := &Function{Name: family.Name + "[" + strings.Join(member.Key, ", ") + "]", Instances: []*Instance{instance}}
		fn.Key, fn.Label = a.module.Key(fn.Name), fn.Name+"()"
		a.describe(fn, obj, []flow.Summary{a.program.Function(obj, args)})
		a.use(fn)
		member.Function, family.Members = fn, append(family.Members, member)
		family.Inferred = !slices.ContainsFunc(free, func(param *types.TypeParam) bool {
			return !gotypes.AnyOf(sig.Params(), func(t types.Type) bool { return revealsTypeParam(t, param) })
		})
	}
	if a.families[obj] == nil {
		return why
	}
	return nil
}

// revealsTypeParam is mentions, with the keys of maps and any core type. A callable or an iterable shows nothing until it is used.
func revealsTypeParam(t types.Type, param *types.TypeParam) bool {
	switch u := types.Unalias(t).(type) {
	case *types.TypeParam:
		return u == param || coreOf(u) != nil && revealsTypeParam(coreOf(u), param)
	case *types.Map:
		return revealsTypeParam(u.Key(), param) || revealsTypeParam(u.Elem(), param)
	}
	return !gotypes.IsChannel(t) && mapping.MemoryOf(t)&(mapping.Callable|mapping.Sequence) == 0 && mentions(t, param)
}
