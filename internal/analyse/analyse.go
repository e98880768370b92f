package analyse

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/dlpackgo/dlpackgo/internal/flow"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// Options say what to make of the roots of a program.
type Options struct {
	From       string            // the import path of the code that will be generated
	Modules    map[string]string // the Module.Name of each root, by its import path
	Linked     []string          // the import paths of the packages that are linked, but not bound
	Only       []string          // globs of the declarations to bind, or nil for all
	Directives []string          // from the command line, each as 'GLOB TEXT'
}

type analyser struct {
	program       *flow.Program
	out           *Extension
	comments      *comments
	speller       *speller
	cliDirectives []*cliDirective
	only          selection
	errors        []error

	module       *Module // the one whose declarations are being bound
	noNewClasses bool    // no more classes may be added
	takesAny     bool    // Python passes some value as an empty interface

	modules    map[*types.Package]*Module
	claims     map[place]claim
	classes    typeutil.Map
	generics   map[types.Object]*Generic
	standIns   map[types.Type]types.Type // the real type behind each stand-in
	named      []instantiation
	converting []types.Type
	keys       []types.Type // the key types of the maps in signatures
	expected   []types.Type // the types that the packages expect in interfaces
}

// A declaration is a name at the top level of a package, or a field or a method of one class.
type declaration struct {
	obj   types.Object
	class *Class
}

// Packages analyses the roots of a program. A declaration that cannot be bound is reported and left out; only a faulty
// directive is an error.
func Packages(program *flow.Program, o Options) (*Extension, error) {
	a, err := flow.InParallel(program, func() (*analyser, error) { return bindDeclarations(program, o) })
	if err != nil {
		return nil, err
	}
	return a.complete(o)
}

// bindDeclarations asks for the verdicts. It may run more than once, and so changes neither of its arguments.
func bindDeclarations(program *flow.Program, o Options) (*analyser, error) {
	a := &analyser{
		program:  program,
		comments: &comments{maps.Clone(program.ByTypes), map[token.Pos][]*ast.CommentGroup{}, map[token.Pos]ast.Expr{}},
		speller:  newSpeller(o.From, program.Packages),
		modules:  map[*types.Package]*Module{},
		claims:   map[place]claim{},
		generics: map[types.Object]*Generic{}, standIns: map[types.Type]types.Type{},
	}
	a.out = &Extension{
		Imports: a.speller.imports, Linked: o.Linked, Used: map[*mapping.Mapping]bool{}, chosenFields: chosenFields{},
		HasLog: program.Imported("log") != nil, HasSlog: program.Imported("log/slog") != nil,
	}
	var err error
	if a.only, err = newSelection(o.Only); err != nil {
		return nil, err
	}
	a.moduleNamed("")
	for _, pkg := range slices.SortedFunc(slices.Values(program.Roots), func(x, y *packages.Package) int {
		byModule := strings.Compare(o.Modules[x.PkgPath], o.Modules[y.PkgPath])
		return cmp.Or(byModule, strings.Compare(x.PkgPath, y.PkgPath))
	}) {
		if !a.speller.canImport(pkg.Types) {
			return nil, fmt.Errorf("%s is internal to another module, so it cannot be imported", pkg.PkgPath)
		}
		a.addPackage(pkg, a.moduleNamed(o.Modules[pkg.PkgPath]))
	}
	if err := a.readCLIDirectives(o.Directives); err != nil {
		return nil, err
	}

	// This is also the order in which names are handed out.
	each(a, a.typeName)
	each(a, a.constant)
	each(a, a.packageFunction)
	each(a, a.variable)
	a.completeClasses()
	return a, nil
}

// complete adds what depends on all the declarations together.
func (a *analyser) complete(o Options) (*Extension, error) {
	for _, c := range a.out.Classes {
		c.RecordFields = c.dtypeFields(a.out.chosenFields) // now that the structs inside it have their names
	}
	a.decideEquality()
	a.listRetired()
	a.checkCLIDirectives()
	a.errors = append(a.errors, a.only.check()...)

	functions := a.out.AllFunctions()
	for _, fn := range functions {
		fn.plan()
	}
	a.offerInAny(functions)
	a.linkBackwards(functions)
	completeAccesses(functions)
	completeSettings(functions)
	a.reportUnusable(functions)
	a.reportRegistries(o.Linked)
	for _, fault := range a.program.Faults {
		a.out.Report.add(&a.out.Report.Faults, "%s", fault)
	}
	return a.out, errors.Join(a.errors...)
}

// moduleNamed returns the module with a dotted name. If that is new, it is made, along with any missing parents.
func (a *analyser) moduleNamed(name string) *Module {
	if at := slices.IndexFunc(a.out.Modules, func(m *Module) bool { return m.Name == name }); at >= 0 {
		return a.out.Modules[at]
	}
	if dot := strings.LastIndex(name, "."); name != "" {
		parent := a.moduleNamed(name[:max(dot, 0)])
		parent.Children = append(parent.Children, name[dot+1:])
		parent.names[name[dot+1:]] = true
	}
	m := &Module{Name: name, names: namespace{"runtime": true}}
	a.out.Modules = append(a.out.Modules, m)
	return m
}

func (a *analyser) addPackage(pkg *packages.Package, m *Module) {
	m.pkgs = append(m.pkgs, pkg.Types)
	m.Doc = strings.TrimSpace(m.Doc + "\n\n" + packageDoc(pkg))
	a.modules[pkg.Types] = m
	for _, name := range pkg.Types.Scope().Names() {
		if obj := pkg.Types.Scope().Lookup(name); obj.Exported() {
			m.exported = append(m.exported, obj)
		}
	}
	a.expected = append(a.expected, expectedTypes(pkg)...)
	a.named = append(a.named, instantiations(pkg)...)
	a.checkDirectives(pkg)
}

// each binds the exported declarations of one kind.
func each[T types.Object](a *analyser, bind func(T) error) {
	for _, m := range a.out.Modules {
		a.module = m
		for _, obj := range m.exported {
			if typed, ok := obj.(T); ok && a.only.has(obj) {
				a.attempt(declaration{obj, nil}, func() error { return bind(typed) })
			}
		}
	}
}

// attempt binds a declaration unless it is skipped, and reports how that went.
func (a *analyser) attempt(d declaration, bind func() error) {
	if a.skips(d) {
		a.record(d, errSkip)
	} else {
		a.record(d, bind())
	}
}

func (a *analyser) typeName(obj *types.TypeName) error {
	t := obj.Type()
	if constraint, ok := t.Underlying().(*types.Interface); ok && !constraint.IsMethodSet() {
		return nil // no value has that type
	}
	if generic, ok := t.(genericType); ok && generic.TypeParams().Len() > 0 {
		return a.genericType(obj, generic)
	}
	class, err := a.declaredClass(t)
	named, _ := types.Unalias(t).(*types.Named)
	switch {
	case class == nil:
		if !obj.IsAlias() && named != nil {
			a.reportMethods(named, err)
		}
		return err
	case !obj.IsAlias() || class.Number == 0 && !a.hasOwnName(class):
		a.bindDeclared(class, obj, obj.Name(), a.module)
	default:
		a.bindUsed(class)
		name := a.declare(a.module, declaration{obj, nil}, obj.Name())
		a.module.Aliases = append(a.module.Aliases, &Alias{name, class})
	}
	class.own = class.own || class.Module == a.module
	return nil
}

// declaredClass returns the class of a declared type, or nil if its values are only converted.
func (a *analyser) declaredClass(t types.Type) (*Class, error) {
	if mapping.Of(t) == mapping.Struct {
		t = types.NewPointer(t)
	}
	converted, err := a.convertOrStandIn(t, mapping.Parameter)
	if err != nil {
		if converted, err = a.convertOrStandIn(t, mapping.Result); err != nil {
			return nil, err
		}
	}
	return converted.Class, nil
}

func (a *analyser) packageFunction(obj *types.Func) error {
	if obj.Signature().Params().Len() > maxParams {
		return errors.New("it has too many parameters")
	}
	if obj.Signature().TypeParams().Len() > 0 {
		return a.genericFunction(obj)
	}
	instance, err := a.plainInstance(obj)
	if err != nil {
		return err
	}
	fn := &Function{Instances: []*Instance{instance}}
	a.addFunction(fn, a.declare(a.module, declaration{obj, nil}, snake(obj.Name())))
	a.describe(fn, obj, []flow.Summary{a.program.Function(obj, nil)})
	return nil
}

// plainInstance returns the one instance of a function that is not generic.
func (a *analyser) plainInstance(obj *types.Func) (*Instance, error) {
	sig, err := a.convertSignature(obj.Signature(), mapping.Parameter, mapping.Result)
	if err != nil {
		return nil, err
	}
	return &Instance{Target: a.speller.object(obj), Signature: sig}, nil
}

func (a *analyser) addFunction(fn *Function, name string) {
	fn.Name = name
	fn.Key = a.module.Key(fn.Name)
	fn.Label = fn.Name + "()"
	a.use(fn)
	a.module.Functions = append(a.module.Functions, fn)
}
