package analyse

import (
	"errors"
	"fmt"
	"go/types"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/dlpackgo/dlpackgo/internal/flow"
)

type analyser struct {
	program  *flow.Program
	pkg      *packages.Package
	exported []types.Object // by name
	comments *comments
	speller  *speller
	module   *Module
	names    namespace
	errors   []error

	candidates map[*types.Named]*candidate
	byClass    map[*Class]*candidate
	closed     bool // no more classes may be added
	enums      map[types.Type]*Enum
	converting []types.Type
	forms      []types.Type // that the package expects in interfaces
}

// Package analyses a loaded package, for code that will be generated at the import path from. A
// declaration that cannot be bound is reported and left out; only a faulty directive is an error.
func Package(program *flow.Program, from string) (*Module, error) {
	pkg := program.Package()
	a := &analyser{
		program: program, pkg: pkg, comments: newComments(pkg),
		speller:    &speller{from: from, imports: map[string]string{}, names: map[string]string{}},
		names:      namespace{"runtime": true},
		candidates: map[*types.Named]*candidate{}, byClass: map[*Class]*candidate{}, enums: map[types.Type]*Enum{},
		forms: expectedForms(pkg),
	}
	if !a.speller.canImport(pkg.Types) {
		return nil, fmt.Errorf("%s is internal to another module, so it cannot be imported", pkg.PkgPath)
	}
	a.module = &Module{Doc: packageDoc(pkg), Imports: a.speller.imports}
	for _, name := range pkg.Types.Scope().Names() {
		if obj := pkg.Types.Scope().Lookup(name); obj.Exported() {
			a.exported = append(a.exported, obj)
		}
	}
	a.checkDirectives()

	// This is also the order in which names are handed out.
	each(a, a.typeName)
	each(a, func(obj *types.Const) error {
		if a.sentinel(obj) {
			return nil
		}
		return a.constant(obj)
	})
	own := len(a.module.Classes)
	each(a, a.packageFunction)
	each(a, func(obj *types.Var) error {
		if a.sentinel(obj) {
			return nil
		}
		return a.variable(obj)
	})
	// Classes of other packages get the members that need no further class, or there would be no end.
	for i := 0; i < len(a.module.Classes); i++ {
		a.closed = i >= own
		a.members(a.byClass[a.module.Classes[i]])
	}
	functions := a.module.AllFunctions()
	a.offerInAny(functions)
	settleAccesses(functions)
	return a.module, errors.Join(a.errors...)
}

// each binds the exported declarations of one kind, and reports those that fail.
func each[T types.Object](a *analyser, bind func(T) error) {
	for _, obj := range a.exported {
		if typed, ok := obj.(T); ok && a.skips(obj) {
			a.skip(obj, obj.Name(), errSkip)
		} else if ok {
			a.skip(obj, obj.Name(), bind(typed))
		}
	}
}

// skip reports a declaration that is left out, unless why is nil.
func (a *analyser) skip(obj types.Object, name string, why error) {
	if why != nil {
		at := a.pkg.Fset.Position(obj.Pos())
		line := fmt.Sprintf("%s (%s:%d): %v", name, filepath.Base(at.Filename), at.Line, why)
		a.module.Report.Skipped = append(a.module.Report.Skipped, line)
	}
}

func (a *analyser) claim(names namespace, want, goName string) string {
	name := names.claim(want)
	if name != want {
		line := fmt.Sprintf("%s is %s, because %s is taken or a keyword", goName, name, want)
		a.module.Report.Renamed = append(a.module.Report.Renamed, line)
	}
	return name
}

func (a *analyser) typeName(obj *types.TypeName) error {
	t := obj.Type()
	named, _ := types.Unalias(t).(*types.Named)
	if generic, ok := t.(interface{ TypeParams() *types.TypeParamList }); ok && generic.TypeParams().Len() > 0 {
		return errors.New("it is a generic type")
	}
	if constraint, ok := t.Underlying().(*types.Interface); ok && !constraint.IsMethodSet() {
		return errors.New("it is a constraint")
	}
	if a.isEnum(t) && !obj.IsAlias() {
		a.enums[t] = &Enum{Name: a.claim(a.names, obj.Name(), obj.Name()), Doc: a.comments.doc(obj)}
		a.module.Enums = append(a.module.Enums, a.enums[t])
	} else {
		name, _ := nameOf(t)
		if _, isStruct := t.Underlying().(*types.Struct); isStruct && knownKinds[name] == 0 {
			t = types.NewPointer(t)
		}
		converted, err := a.convert(t, parameter)
		if err != nil {
			if converted, err = a.convert(t, result); err != nil {
				return err
			}
		}
		if c := a.byClass[converted.Class]; c != nil {
			if obj.IsAlias() && (c.bound || named.Obj().Pkg() == obj.Pkg() && named.Obj().Exported()) {
				return fmt.Errorf("it is another name for %s", show(named))
			}
			a.bindClass(c.Class, obj.Name())
			return nil
		}
		a.skip(obj, obj.Name(), errors.New("it needs no class: its values are converted"))
	}
	if named != nil && !obj.IsAlias() {
		for _, method := range slices.Collect(named.Methods()) {
			if method.Exported() {
				a.skip(method, obj.Name()+"."+method.Name(), errors.New("only structs and interfaces have methods in Python"))
			}
		}
	}
	return nil
}

func (a *analyser) packageFunction(obj *types.Func) error {
	if obj.Signature().Params().Len() > maxParams {
		return errors.New("it has too many parameters")
	}
	fn, summaries, err := a.function(obj)
	if err != nil {
		return err
	}
	a.addFunction(fn, snake(obj.Name()), obj)
	a.describe(fn, obj, summaries)
	return nil
}

func (a *analyser) addFunction(fn *Function, name string, obj types.Object) {
	fn.Name = a.claim(a.names, name, obj.Name())
	fn.Key, fn.Label = fn.Name, fn.Name+"()"
	a.use(fn)
	a.module.Functions = append(a.module.Functions, fn)
}
