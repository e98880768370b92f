package analyse

import (
	"fmt"
	"go/types"
	"strings"
)

// A speller writes types as generated code must, from outside their packages.
type speller struct {
	from    string            // the import path of the generated package
	imports map[string]string // path by name
	names   map[string]string // name by path
}

func (s *speller) canImport(pkg *types.Package) bool {
	path := "/" + pkg.Path() + "/"
	if at := strings.LastIndex(path, "/internal/"); at >= 0 {
		return at > 0 && strings.HasPrefix("/"+s.from+"/", path[:at+1])
	}
	return !strings.Contains(path, "/vendor/") && pkg.Name() != "main"
}

func (s *speller) canName(obj types.Object) bool {
	return obj.Pkg() == nil || obj.Exported() && s.canImport(obj.Pkg())
}

// object spells a package-level name. Imports are numbered, so that no name of a user's can clash.
func (s *speller) object(obj types.Object) string {
	if obj.Pkg() == nil {
		return obj.Name()
	}
	path := obj.Pkg().Path()
	if s.names[path] == "" {
		s.names[path] = fmt.Sprintf("pkg%d", len(s.names))
		s.imports[s.names[path]] = path
	}
	return s.names[path] + "." + obj.Name()
}

// spell returns an error for a type that cannot be written.
func (s *speller) spell(t types.Type) (text string, err error) {
	inner := func(t types.Type) string {
		text, failure := s.spell(t)
		if err == nil {
			err = failure
		}
		return text
	}
	list := func(n int, at func(int) types.Type) string {
		parts := make([]string, n)
		for i := range parts {
			parts[i] = inner(at(i))
		}
		return strings.Join(parts, ", ")
	}
	named := func(obj types.Object, args *types.TypeList) string {
		if args.Len() == 0 {
			return s.object(obj)
		}
		return s.object(obj) + "[" + list(args.Len(), args.At) + "]"
	}
	tuple := func(vars *types.Tuple) string {
		return "(" + list(vars.Len(), func(i int) types.Type { return vars.At(i).Type() }) + ")"
	}

	switch t := t.(type) {
	case *types.Basic:
		text = types.Default(t).String()
	case *types.Alias:
		if !s.canName(t.Obj()) {
			return s.spell(t.Rhs())
		}
		text = named(t.Obj(), t.TypeArgs())
	case *types.Named:
		if !s.canName(t.Obj()) {
			return "", fmt.Errorf("%s is not exported", show(t))
		}
		text = named(t.Obj(), t.TypeArgs())
	case *types.Pointer:
		text = "*" + inner(t.Elem())
	case *types.Slice:
		text = "[]" + inner(t.Elem())
	case *types.Array:
		text = fmt.Sprintf("[%d]%s", t.Len(), inner(t.Elem()))
	case *types.Map:
		text = "map[" + inner(t.Key()) + "]" + inner(t.Elem())
	case *types.Signature:
		text = "func" + tuple(t.Params()) + " " + tuple(t.Results())
	case *types.Interface:
		if text = "any"; !t.Empty() {
			return "", unsupported(t)
		}
	default:
		return "", unsupported(t)
	}
	return text, err
}

// show writes a type for the user.
func show(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

func unsupported(t types.Type) error { return fmt.Errorf("%s has no Python form", show(t)) }
