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

// Python picks the instances of some generic declarations by subscript, as in Stack[int]. This file chooses
// those that Python is likely to ask for, and binds them.

const (
	maxMixed   = 3  // type parameters that are combined in every way; more are all given one type
	maxMembers = 27 // enough for those, with three types each
)

var errNoInstance = errors.New("no type that Python has satisfies its constraints")

// An instantiation is a place where a package names an instance.
type instantiation struct {
	generic types.Object
	args    []types.Type
}

func instantiations(pkg *packages.Package) (found []instantiation) {
	byPosition := func(x, y *ast.Ident) int {
		from := pkg.Fset.Position(x.Pos())
		to := pkg.Fset.Position(y.Pos())
		return cmp.Or(strings.Compare(from.Filename, to.Filename), from.Offset-to.Offset)
	}
	for _, name := range slices.SortedFunc(maps.Keys(pkg.TypesInfo.Instances), byPosition) {
		args := slices.Collect(pkg.TypesInfo.Instances[name].TypeArgs.Types())
		if !slices.ContainsFunc(args, gotypes.Open) {
			found = append(found, instantiation{pkg.TypesInfo.Uses[name], args})
		}
	}
	return found
}

// candidates returns the types to try for one of n free type parameters. Integers come before floats, because an
// instance for floats would accept integer arguments too.
func (a *analyser) candidates(param *types.TypeParam, n int) (found []types.Type) {
	constraint := param.Constraint().Underlying().(*types.Interface)
	elements := a.elementsFor(param)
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

// likelyInstances lists the members of a generic. They include the instances that the packages name of any declaration
// for which related is true.
func (a *analyser) likelyInstances(generic genericType, related func(types.Object) bool) *instanceList {
	list := newInstanceList(generic)
	n := len(list.free)
	var choices [][]types.Type
	if n <= maxMixed {
		choices = list.combinations(func(param *types.TypeParam) []types.Type { return a.candidates(param, n) })
	} else {
		for _, t := range a.candidates(list.free[0], n) {
			choices = append(choices, slices.Repeat([]types.Type{t}, n))
		}
	}
	list.addChoices(choices, maxMembers)
	for _, named := range a.named {
		if related(named.generic) {
			list.add(named.args)
		}
	}
	return list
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
	"byte": "uint8", "rune": "int32", "string": "str", "any": "object", "interface{}": "object",
	"Float16": "float16", "BFloat16": "bfloat16",
}

// genericOf returns the model of one of the roots' generic declarations, or nil.
func (a *analyser) genericOf(obj types.Object) *Generic {
	m := a.modules[obj.Pkg()]
	if a.generics[obj] == nil && m != nil && obj.Exported() {
		name := obj.Name()
		if _, isFunction := obj.(*types.Func); isFunction {
			name = snake(name)
		}
		name = a.declare(m, declaration{obj, nil}, name)
		a.generics[obj] = &Generic{Name: name, Doc: a.comments.doc(obj), Module: m}
		m.Generics = append(m.Generics, a.generics[obj])
	}
	return a.generics[obj]
}

func (a *analyser) genericType(obj *types.TypeName, generic genericType) error {
	why, bound := errNoInstance, false
	for _, args := range a.likelyInstances(generic, func(named types.Object) bool { return named == obj }).all {
		instance, _ := types.Instantiate(nil, generic, args, false)
		class, err := a.declaredClass(instance)
		bound = bound || err == nil
		if class == nil {
			why = cmp.Or(err, why)
			continue
		}
		a.bindUsed(class)
		if obj.IsAlias() {
			member := a.newMember(args)
			decl := a.genericOf(obj)
			member.Class = class
			decl.Members = append(decl.Members, member)
		}
	}
	if named, ok := generic.(*types.Named); ok && a.generics[obj] == nil {
		a.reportMethods(named, why)
	}
	if bound {
		return nil
	}
	return why
}

func (a *analyser) subscriptedFunction(obj *types.Func) error {
	sig := obj.Signature()
	related := func(named types.Object) bool {
		is := func(t types.Type) bool { return gotypes.NameOf(element(t)) == named }
		return named == obj || gotypes.AnyOf(sig.Params(), is) || gotypes.AnyOf(sig.Results(), is)
	}
	why := errNoInstance
	list := a.likelyInstances(sig, related)
	for _, args := range list.all {
		instance, err := a.instanceOf(obj, args)
		if err != nil {
			why = err
			continue
		}
		decl := a.genericOf(obj)
		member := a.newMember(list.choiceIn(args))
		if slices.ContainsFunc(decl.Members, func(m *Member) bool { return slices.Equal(m.Key, member.Key) }) {
			continue
		}
		name := decl.Name + "[" + strings.Join(member.Key, ", ") + "]"
		fn := &Function{Name: name, Instances: []*Instance{instance}}
		fn.Key = a.module.Key(fn.Name)
		fn.Label = fn.Name + "()"
		a.describe(fn, obj, []flow.Summary{a.program.Function(obj, args)})
		a.use(fn)
		member.Function = fn
		decl.Members = append(decl.Members, member)
		decl.Inferred = !slices.ContainsFunc(list.free, func(param *types.TypeParam) bool {
			return !gotypes.AnyOf(sig.Params(), func(t types.Type) bool { return revealsTypeParam(t, param) })
		})
	}
	if a.generics[obj] == nil {
		return why
	}
	return nil
}

// revealsTypeParam reports whether an argument of type t reveals which type param is. Unlike mentions, it also looks at
// the keys of maps and at any core type. A callable or an iterable reveals nothing until it is used.
func revealsTypeParam(t types.Type, param *types.TypeParam) bool {
	switch u := types.Unalias(t).(type) {
	case *types.TypeParam:
		return u == param || coreOf(u) != nil && revealsTypeParam(coreOf(u), param)
	case *types.Map:
		return revealsTypeParam(u.Key(), param) || revealsTypeParam(u.Elem(), param)
	}
	return !gotypes.IsChannel(t) && mapping.MemoryOf(t)&(mapping.Callable|mapping.Sequence) == 0 && mentions(t, param)
}
