package analyse

import (
	"fmt"
	"go/token"
	"go/types"
	"strings"
)

// This file gives declarations their Python names. Where two usual names meet, the later one gives way. But a name
// that the user has chosen never changes, and neither does a library's because another shares its module.

// A place is a name in a module, or in one of its classes.
type place struct {
	module *Module
	class  *Class
	name   string
}

// A claim is the first declaration to want a place.
type claim struct {
	declaration
	isChosen bool // by dlpackgo:name
}

func checkChosenName(args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("dlpackgo:name takes one name, got %d words", len(args))
	}
	name := args[0]
	isIdentifier := token.IsIdentifier(name) || token.IsKeyword(name)
	if !isIdentifier || Unreserved(asPythonReads(name)) != name || strings.HasPrefix(name, "_") {
		return fmt.Errorf("dlpackgo:name wants a Python name that is no keyword and starts with a letter, got %q", name)
	}
	return nil
}

// chosenName returns what dlpackgo:name calls a declaration, or "". The command line has the last word.
func (a *analyser) chosenName(of declaration) (name string) {
	for _, d := range a.directives(of.obj) {
		if d.verb == "name" {
			name = d.args[0]
		}
	}
	for _, o := range a.cliDirectives {
		if o.verb == "name" && o.matches(of) {
			name = o.args[0]
			o.applied = true
		}
	}
	return name
}

// declare gives a declaration its name in the module m, or in its class. usual is the name that follows from Go's.
func (a *analyser) declare(m *Module, d declaration, usual string) string {
	names, shown := m.names, d.obj.Name()
	if d.class != nil {
		names, shown = d.class.names, d.class.Name+"."+shown
	}
	at, own := place{m, d.class, usual}, claim{declaration: d}
	if chosen := a.chosenName(d); chosen != "" {
		at.name, own.isChosen = chosen, true
	}
	first, isClaimed := a.claims[at]
	switch {
	case own.isChosen && (!isClaimed && names[at.name] || at.name == "self"):
		a.reject(d.obj.Pos(), fmt.Errorf("%s cannot be called %s, because that name is taken", d.name(), at.name))
	case !isClaimed:
		a.claims[at] = own
	case own.isChosen || first.isChosen || a.areOfTwoRoots(first.declaration, d):
		a.reject(d.obj.Pos(), fmt.Errorf("%s and %s would both be called %s: use a name or a skip directive on one",
			first.fullName(), d.fullName(), at.name))
	}
	return a.reserve(names, at.name, shown)
}

// areOfTwoRoots reports whether two bound packages export one of the declarations each.
func (a *analyser) areOfTwoRoots(x, y declaration) bool {
	isExported := func(d declaration) bool {
		return d.class == nil && d.obj.Exported() && a.modules[d.obj.Pkg()] != nil
	}
	return isExported(x) && isExported(y) && x.obj.Pkg() != y.obj.Pkg()
}

// reserve takes a name, or the nearest that is free. shown is what the report calls its owner.
func (a *analyser) reserve(names namespace, want, shown string) string {
	name := names.reserve(want)
	if name != want {
		a.out.Report.add(&a.out.Report.Renamed, "%s is %s, because %s is taken or a keyword",
			withoutTypeArgs(shown), name, want)
	}
	return name
}

// chosenFields has the names that directives give to fields. Tables and dtypes use them too.
type chosenFields map[*types.Var]string

// of returns the Python names of the fields that a struct declares.
func (chosen chosenFields) of(t types.Type) (names []string) {
	taken := namespace{"self": true}
	for _, field := range declaredFields(t) {
		name := chosen[field.Origin()]
		if name == "" {
			name = snake(field.Name())
		}
		names = append(names, taken.reserve(name))
	}
	return names
}
