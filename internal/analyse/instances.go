package analyse

import (
	"go/types"
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// Go compiles only the instances of a generic declaration that code names. This file lists them, from the candidates
// that generic.go or subscript.go offers for each type parameter.

// A genericType is a signature, a named type or an alias.
type genericType interface {
	types.Type
	TypeParams() *types.TypeParamList
}

// An instanceList has the type arguments of the instances to compile. Each satisfies the constraints, and occurs once.
type instanceList struct {
	generic genericType
	free    []*types.TypeParam // those that must be chosen; the others follow, as S does from E in [S ~[]E, E any]
	all     [][]types.Type
}

func newInstanceList(generic genericType) *instanceList {
	l := &instanceList{generic: generic}
	for param := range generic.TypeParams().TypeParams() {
		if coreOf(param) == nil {
			l.free = append(l.free, param)
		}
	}
	return l
}

// add adds an instance, unless it is listed or its type arguments do not fit.
func (l *instanceList) add(args []types.Type) {
	same := func(known []types.Type) bool { return slices.EqualFunc(known, args, types.Identical) }
	if len(args) != l.generic.TypeParams().Len() || slices.ContainsFunc(l.all, same) {
		return
	}
	if _, err := types.Instantiate(nil, l.generic, args, true); err == nil {
		l.all = append(l.all, args)
	}
}

// addChoices adds an instance for each choice of types for the free parameters, until there are limit instances.
func (l *instanceList) addChoices(choices [][]types.Type, limit int) {
	for _, choice := range choices {
		if len(l.all) < limit {
			l.add(l.complete(choice))
		}
	}
}

// combinations returns every way to choose one of the candidates for each free parameter.
func (l *instanceList) combinations(candidates func(*types.TypeParam) []types.Type) [][]types.Type {
	choices := [][]types.Type{nil}
	for _, param := range l.free {
		offered := candidates(param)
		var longer [][]types.Type
		for _, choice := range choices {
			for _, t := range offered {
				longer = append(longer, append(slices.Clone(choice), t))
			}
		}
		choices = longer
	}
	return choices
}

// choiceIn returns those of an instance's type arguments that are for the free parameters.
func (l *instanceList) choiceIn(args []types.Type) (choice []types.Type) {
	for _, param := range l.free {
		choice = append(choice, args[param.Index()])
	}
	return choice
}

// complete returns all the type arguments that follow from a choice for the free parameters, or nil if some do not.
func (l *instanceList) complete(choice []types.Type) (args []types.Type) {
	params := l.generic.TypeParams()
	var substitute func(t types.Type, depth int) types.Type
	substitute = func(t types.Type, depth int) types.Type {
		switch u := t.(type) {
		case *types.TypeParam:
			if at := slices.Index(l.free, u); at >= 0 && at < len(choice) {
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
