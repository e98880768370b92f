package analyse

import (
	"fmt"
	"go/types"
	"path"
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// This file carries out --only. What it leaves out is neither bound nor reported. A type that it leaves out is bound
// all the same once a signature needs it, as those of other packages are.

// A selection is the globs of --only. An empty one selects everything.
type selection []*selector

type selector struct {
	glob    string
	matched bool
}

func newSelection(globs []string) (s selection, err error) {
	for _, glob := range globs {
		if _, err := path.Match(glob, ""); err != nil {
			return nil, fmt.Errorf("--only %q: %w", glob, err)
		}
		s = append(s, &selector{glob: glob})
	}
	return s, nil
}

// names reports whether any glob matches a declaration.
func (s selection) names(d declaration) (matches bool) {
	for _, one := range s {
		if d.matches(one.glob) {
			one.matched = true
			matches = true
		}
	}
	return matches
}

// namedMethods returns the methods of a type that globs match.
func (s selection) namedMethods(t types.Type) []*types.Func {
	if len(s) == 0 || gotypes.NameOf(t) == nil {
		return nil
	}
	isLeftOut := func(method *types.Func) bool { return !s.names(declaration{method, &Class{of: t}}) }
	return slices.DeleteFunc(exportedMethods(t), isLeftOut)
}

// has reports whether a name at the top level of a package is to be bound. A method needs its type.
func (s selection) has(obj types.Object) bool {
	_, isType := obj.(*types.TypeName)
	hasMethod := isType && len(s.namedMethods(types.Unalias(obj.Type()))) > 0
	return s.names(declaration{obj, nil}) || hasMethod || len(s) == 0
}

// methodsOf returns those of a class that are to be bound: all, unless globs name some of them and not the type.
// An interface is nothing but its methods, and an exception needs Error for its text.
func (s selection) methodsOf(c *Class) []*types.Func {
	all, named := exportedMethods(c.of), s.namedMethods(c.of)
	if len(named) == 0 || c.Kind == Interface || c.IsError || s.names(declaration{gotypes.NameOf(c.of), nil}) {
		return all
	}
	return named
}

// check rejects each glob that has matched nothing.
func (s selection) check() (errs []error) {
	for _, one := range s {
		if !one.matched {
			const format = "--only %q matches no Func, Type or Type.Method; write Go's names"
			errs = append(errs, fmt.Errorf(format, one.glob))
		}
	}
	return errs
}
