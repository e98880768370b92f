package analyse

import (
	"go/types"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/flow"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// Python cannot set a struct's unexported fields, and its methods often count on them. So calling the class of such a
// struct calls the function that its package has for making one. _constructors.py chooses among those.

// addMakers binds those functions for a class. They are its own copies, so that they serve whatever --only says, and
// also for a type of a package that is not bound.
func (a *analyser) addMakers(c *Class) {
	named, _ := c.of.(*types.Named)
	isHidden := func(v *types.Var) bool { return !v.Exported() && v.Name() != "_" }
	if c.Kind != Struct || named == nil || !slices.ContainsFunc(declaredFields(named), isHidden) {
		return
	}
	for _, obj := range constructorsOf(named.Obj()) {
		if !a.skips(declaration{obj, nil}) && a.speller.canName(obj) {
			a.addMaker(c, obj, slices.Collect(named.TypeArgs().Types()))
		}
	}
}

func (a *analyser) addMaker(c *Class, obj *types.Func, typeArgs []types.Type) {
	if sig := obj.Signature(); sig.TypeParams().Len() != len(typeArgs) || sig.Params().Len() > maxParams {
		return
	}
	var instance *Instance
	var err error
	if len(typeArgs) > 0 {
		instance, err = a.instanceOf(obj, typeArgs)
	} else {
		instance, err = a.plainInstance(obj)
	}
	if err != nil || instance.Results[0].Class != c {
		return
	}
	fn := &Function{Name: snake(obj.Name()), Instances: []*Instance{instance}, isMaker: true}
	fn.Key = c.Module.Key(c.Name + " " + obj.Name())
	fn.Label = c.Name + "()"
	a.describe(fn, obj, []flow.Summary{a.program.Function(obj, typeArgs)})
	a.use(fn)
	c.Makers = append(c.Makers, fn)
}

// constructorsOf returns the functions that have the usual names of a type's constructor. If there is none, one other
// whose name starts as those do will serve. Of several, nothing says which is meant.
func constructorsOf(t *types.TypeName) (usual []*types.Func) {
	var others []*types.Func
	for _, name := range t.Pkg().Scope().Names() {
		fn, ok := t.Pkg().Scope().Lookup(name).(*types.Func)
		isNamedSo := strings.HasPrefix(name, "New") || strings.HasPrefix(name, "Make")
		if ok && isNamedSo && returnsOnly(fn.Signature(), t) {
			others = append(others, fn)
		}
	}
	for _, name := range []string{"New" + t.Name(), "Make" + t.Name(), "New", "Make"} {
		if at := slices.IndexFunc(others, func(fn *types.Func) bool { return fn.Name() == name }); at >= 0 {
			usual = append(usual, others[at])
		}
	}
	if len(others) == 1 {
		return others
	}
	return usual
}

// returnsOnly reports whether a function gives a t or a pointer to one, and besides that at most an error.
func returnsOnly(sig *types.Signature, t *types.TypeName) bool {
	results := sig.Results()
	hasOne := results.Len() == 1 || results.Len() == 2 && gotypes.IsError(results.At(1).Type())
	return hasOne && gotypes.NameOf(gotypes.Pointee(results.At(0).Type())) == t
}
