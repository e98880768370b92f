package analyse

import (
	"cmp"
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/tools/go/packages"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A type gets a candidate Class as soon as a signature mentions it. The class is bound, and so numbered and named, only
// once such a signature is accepted.

var errNoNewClasses = errors.New("is not used by the package itself")

// classOf returns the class of an interface, a struct or a pointer to a struct.
func (a *analyser) classOf(t types.Type) (*Class, error) {
	t = gotypes.Pointee(t)
	kind := Interface
	if gotypes.IsStruct(t) {
		kind = Struct
	}
	return a.requiredClass(t, kind)
}

func (a *analyser) requiredClass(t types.Type, kind Kind) (*Class, error) {
	if gotypes.IsStruct(t) && !mapping.Of(types.NewPointer(t)).HasClass {
		return nil, fmt.Errorf("%s is passed as a pointer", show(t))
	}
	if a.skipsType(t) {
		return nil, fmt.Errorf("%s is skipped", show(t))
	}
	c := a.candidate(t, kind)
	if c.Number == 0 && !a.mayBind(c) {
		return nil, fmt.Errorf("%s %w", show(t), errNoNewClasses)
	}
	return c, nil
}

// mayBind reports whether a class can still be added. The class of a view or of a file always can, since those lead to
// few other types. Without them an http.Request would have no body, and a write to its header would be lost.
func (a *analyser) mayBind(c *Class) bool {
	return !a.noNewClasses || c.IsLive || c.Kind == Interface && isFileInterface(c.of)
}

// optionalClass returns the class of a func or of a plain value, or nil if it gets none. Those can cross without a
// class.
func (a *analyser) optionalClass(converted *Type) *Class {
	t := gotypes.Pointee(converted.of)
	name := gotypes.NameOf(converted.of)
	switch {
	case a.skipsType(t):
		return nil
	case converted.Mapping == mapping.Func:
		c := a.candidate(t, Func)
		c.Plain = cmp.Or(c.Plain, converted)
		return c
	case name == nil || types.IsInterface(t) || name.Pkg() != nil && name.Pkg().Path() == mapping.DLPack:
		return nil
	case a.modules[name.Pkg()] == nil && (converted.Names != nil || len(exportedMethods(t)) == 0 && !a.isEnum(t)):
		return nil
	}
	c := a.candidate(t, Value)
	if c.Plain == nil {
		c.Plain = new(*converted) // a copy, so that IsException can tell an error's value from the exception
		c.Plain.Class = c
		c.IsLive = mapping.IsLive(t)
		a.makeEnum(c)
	}
	return c
}

func (a *analyser) skipsType(t types.Type) bool {
	return gotypes.NameOf(t) != nil && a.skips(declaration{gotypes.NameOf(t), nil})
}

func (a *analyser) candidate(t types.Type, kind Kind) *Class {
	if c, known := a.classes.At(t).(*Class); known {
		return c
	}
	c := &Class{Kind: kind, Go: "any", Special: map[string]*Function{}, of: types.Unalias(t), names: namespace{}}
	if kind != Unnamed {
		c.Go, _ = a.speller.spell(t)
	}
	if named, ok := c.of.(*types.Named); ok {
		c.Doc = a.comments.doc(named.Obj())
	}
	if kind == Struct {
		c.Constructor = &Function{Action: Construct, Class: c, Instances: []*Instance{{Signature: &Signature{}}}}
		c.Constructor.IsConstructor = true
		c.ByValue = a.goesByValue(t)
	}
	c.isAssertedTo = kind == Interface && a.isAssertedTo(t)
	c.IsError = kind != Func && kind != Unnamed && isErrorType(t)
	c.Extras = a.extrasOf(t)
	a.classes.Set(t, c)
	return c
}

// extrasOf returns the extras that add to the class of t: its own, and those of the interfaces that it implements.
func (a *analyser) extrasOf(t types.Type) (found []*mapping.Extra) {
	for _, extra := range mapping.Extras {
		its := mapping.Lookup(extra.Name, a.program.Imported)
		fits := its != nil && (types.Identical(t, its) || types.IsInterface(its) && fits(t, its))
		isFound := slices.ContainsFunc(found, func(e *mapping.Extra) bool { return e.Mixin == extra.Mixin })
		if fits && extra.Mixin != "" && !isFound {
			found = append(found, extra)
		}
	}
	return found
}

// exportedMethods returns those of t and *t, promoted ones included.
func exportedMethods(t types.Type) (found []*types.Func) {
	if !types.IsInterface(t) {
		t = types.NewPointer(t)
	}
	for selection := range types.NewMethodSet(t).Methods() {
		if selection.Obj().Exported() {
			found = append(found, selection.Obj().(*types.Func))
		}
	}
	return found
}

// hasOwnName reports whether a class is bound under the name of its type's declaration.
func (a *analyser) hasOwnName(c *Class) bool {
	name := gotypes.NameOf(c.of)
	return name != nil && name.Exported() && a.modules[name.Pkg()] != nil
}

func (c *Class) isDeclaredBy(pkg *packages.Package) bool {
	named, ok := c.of.(*types.Named)
	if !ok || named.Obj().Pkg() != pkg.Types {
		return false
	}
	return named.Obj().Exported() && named.TypeArgs().Len() == 0 && c.Plain.Names == nil
}

// bindDeclared adds a class to a module as a declaration of its type, unless it is bound. usual is the name that
// follows from that.
func (a *analyser) bindDeclared(c *Class, obj *types.TypeName, usual string, m *Module) {
	if c.Number == 0 {
		c.IsUnlisted = !obj.Exported() && obj.Pkg() != nil && a.chosenName(declaration{obj, nil}) == ""
		name := a.declare(m, declaration{obj, nil}, usual)
		c.bind(name, name, m, a.out)
	}
}

// bindDescribed adds a class whose name only describes it, such as Stack[int]. Generated code needs another.
func (a *analyser) bindDescribed(c *Class, name string, m *Module) {
	c.IsUnlisted = true
	words := strings.FieldsFunc(asPythonReads(name), func(r rune) bool { return r == '_' })
	ident := "_" + capitalised(strings.Join(words[:min(len(words), maxDescribingWords)], "_"))
	c.bind(m.names.reserveText(name), m.names.reserve(ident), m, a.out)
}

const maxDescribingWords = 6

func (c *Class) bind(name, ident string, m *Module, e *Extension) {
	c.Number = facts.FirstClass + len(e.Classes)
	c.Module = m
	c.Name = name
	c.Ident = ident
	if c.Constructor != nil {
		c.Constructor.Key = m.Key(c.Name)
		c.Constructor.Label = c.Name + "()"
	}
	m.Classes = append(m.Classes, c)
	e.Classes = append(e.Classes, c)
}

// bindUsed binds a class that no declaration has named.
func (a *analyser) bindUsed(c *Class) {
	if c.Number != 0 {
		return
	}
	named, _ := c.of.(*types.Named)
	if named == nil {
		c.own = true
		a.bindDescribed(c, strings.ReplaceAll(bareName(c.of), ".", "_"), a.module)
		return
	}
	obj := named.Obj()
	home := cmp.Or(a.modules[named.Obj().Pkg()], a.module)
	name := capitalised(obj.Name())
	c.own = a.modules[obj.Pkg()] != nil
	if named.TypeArgs().Len() > 0 {
		member := a.newMember(slices.Collect(named.TypeArgs().Types()))
		c.Generic = a.genericOf(obj)
		if c.Generic != nil {
			member.Class = c
			c.Generic.Members = append(c.Generic.Members, member)
		}
		name = cmp.Or(a.chosenName(declaration{obj, nil}), name)
		a.bindDescribed(c, name+"["+strings.Join(member.Key, ", ")+"]", home)
		return
	}
	if !a.hasOwnName(c) && (home.names[name] || home.declares(name)) {
		name = capitalised(obj.Pkg().Name()) + name
	}
	a.bindDeclared(c, obj, name, home)
}

// declares reports whether one of its Go packages has a name, which may not have been handed out yet.
func (m *Module) declares(name string) bool {
	return slices.ContainsFunc(m.pkgs, func(pkg *types.Package) bool { return pkg.Scope().Lookup(name) != nil })
}

func capitalised(name string) string {
	first, size := utf8.DecodeRuneInString(name)
	if !unicode.IsUpper(unicode.ToUpper(first)) {
		return "X" + name
	}
	return string(unicode.ToUpper(first)) + name[size:]
}

// A reach says which declarations take a class from Python: none, only members of other packages' types, or those of
// the bound packages themselves.
type reach int

const (
	unreached reach = iota
	byOthers        // a member of another package's type
	byRoots
)

// reach returns the reach of the declarations that are being bound.
func (a *analyser) reach() reach {
	if a.noNewClasses {
		return byOthers
	}
	return byRoots
}

// use binds the classes that a function mentions.
func (a *analyser) use(fn *Function) {
	for _, instance := range fn.Instances {
		params := instance.Params
		if fn.Class != nil && len(params) > 0 {
			params = params[1:]
		}
		a.useTypes(false, params...)
		a.useTypes(true, instance.Results...)
	}
}

// useTypes binds the classes of some types. given says whether Go gives values of those to Python, or takes them.
func (a *analyser) useTypes(given bool, all ...*Type) {
	for _, t := range all {
		if t == nil {
			continue
		}
		a.out.Used[t.Mapping] = true
		a.takesAny = a.takesAny || t.Mapping == mapping.Any && !given
		a.noteKey(t)
		if t.Signature != nil && !given {
			a.useTypes(true, t.Signature.Params...)
			a.useTypes(false, t.Signature.Results...)
		}
		if c := t.Class; c != nil {
			if a.mayBind(c) && (c.Kind != Func || given || t.Signature == nil) {
				a.bindUsed(c)
			}
			c.given = c.given || given
			if !given {
				c.accepted = max(c.accepted, a.reach())
			}
		}
		a.useTypes(given, t.Key, t.Elem)
	}
}

// completeClasses binds the members of each class, which may add further classes. Those of other packages get only the
// members that need no further class, or there would be no end, so they come last.
func (a *analyser) completeClasses() {
	complete := map[*Class]bool{}
	bindMembers := func(c *Class) {
		complete[c] = true
		a.members(c)
	}
	anyProxy := false
	bindProxy := func(c *Class) {
		anyProxy = true
		a.proxy(c)
	}
	lacksProxy := func(c *Class) bool { return c.Kind == Interface && c.Proxy == nil }
	// Interface(obj) puts a Python object in an any, as any interface that the packages export.
	isTaken := func(c *Class) bool { return c.accepted >= byRoots || a.takesAny && a.hasOwnName(c) }
	mayGetPythons := func(c *Class) bool { return c.accepted >= byOthers || c.isAssertedTo && anyProxy }
	stages := []stage{
		{isDue: func(c *Class) bool { return c.own && !complete[c] }, run: bindMembers},
		{isDue: func(c *Class) bool { return lacksProxy(c) && isTaken(c) }, run: bindProxy},
		{isDue: func(c *Class) bool { return !complete[c] }, run: bindMembers, noNewClasses: true},
		{isDue: func(c *Class) bool { return lacksProxy(c) && mayGetPythons(c) }, run: bindProxy, noNewClasses: true},
	}
	for a.runFirstDue(stages) {
	}
}

// A stage is a step in completing a class.
type stage struct {
	isDue        func(*Class) bool
	run          func(*Class)
	noNewClasses bool // while it runs
}

// runFirstDue runs the earliest stage that is due for any class, on the first such class. That may make an earlier
// stage due again. It reports whether there was one.
func (a *analyser) runFirstDue(stages []stage) bool {
	for _, s := range stages {
		if at := slices.IndexFunc(a.out.Classes, s.isDue); at >= 0 {
			a.noNewClasses = s.noNewClasses
			a.module = a.out.Classes[at].Module
			s.run(a.out.Classes[at])
			return true
		}
	}
	return false
}

// proxy finds how Go calls each method of a Python object that implements an interface.
func (a *analyser) proxy(c *Class) {
	names := namespace{}
	for method := range c.of.Underlying().(*types.Interface).Methods() {
		m := &ProxyMethod{Go: method.Name(), Name: names.reserve(snake(method.Name()))}
		isMethod := func(fn *Function) bool { return fn.Instances[0].Target == m.Go }
		if at := slices.IndexFunc(c.Methods, isMethod); at >= 0 {
			m.Name = c.Methods[at].Name
		}
		sig := method.Signature()
		asFunc := types.NewSignatureType(nil, nil, nil, sig.Params(), sig.Results(), sig.Variadic())
		if t, err := a.convert(asFunc, mapping.Parameter); err == nil && t.Signature != nil && method.Exported() {
			m.Func = t
			a.useTypes(false, t)
		}
		c.Proxy = append(c.Proxy, m)
	}
}

// IsImplementable reports whether a Python object can have every method of an interface.
func (c *Class) IsImplementable() bool {
	return c.Proxy != nil && !slices.ContainsFunc(c.Proxy, func(m *ProxyMethod) bool { return m.Func == nil })
}
