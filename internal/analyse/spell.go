package analyse

import (
	"fmt"
	"go/types"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// A speller writes types as generated code must, from outside their packages.
type speller struct {
	from    string            // the import path of the generated package
	imports map[string]string // path by name
	names   map[string]string // name by path
	aliases typeutil.Map      // an exported name of each type that has none of its own
}

func newSpeller(from string, all []*packages.Package) *speller {
	s := &speller{from: from, imports: map[string]string{}, names: map[string]string{}}
	for _, pkg := range all {
		for _, name := range pkg.Types.Scope().Names() {
			alias, ok := pkg.Types.Scope().Lookup(name).Type().(*types.Alias)
			if ok && alias.TypeParams().Len() == 0 && s.canName(alias.Obj()) {
				s.aliases.Set(alias, alias.Obj())
			}
		}
	}
	return s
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
	signature := func(t *types.Signature) string {
		params := make([]string, t.Params().Len())
		for i := range params {
			params[i] = inner(t.Params().At(i).Type())
		}
		if last := len(params) - 1; t.Variadic() {
			params[last] = "..." + strings.TrimPrefix(params[last], "[]")
		}
		results := list(t.Results().Len(), func(i int) types.Type { return t.Results().At(i).Type() })
		return "(" + strings.Join(params, ", ") + ") (" + results + ")"
	}
	members := func(n int, at func(int) (types.Object, string)) string {
		parts := make([]string, n)
		for i := range parts {
			var obj types.Object
			obj, parts[i] = at(i)
			if !obj.Exported() {
				err = mapping.Unsupported(t)
			}
		}
		return "{" + strings.Join(parts, "; ") + "}"
	}

	switch t := t.(type) {
	case *types.Basic:
		text = types.Default(t).String()
		if t.Kind() == types.UnsafePointer {
			text = s.object(types.Unsafe.Scope().Lookup(t.Name()))
		}
	case *types.Alias:
		if !s.canName(t.Obj()) {
			return s.spell(t.Rhs())
		}
		text = named(t.Obj(), t.TypeArgs())
	case *types.Named:
		if alias, ok := s.aliases.At(t).(types.Object); ok && !s.canName(t.Obj()) {
			return s.object(alias), nil
		}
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
	case *types.Chan:
		keywords := [...]string{types.SendRecv: "chan", types.SendOnly: "chan<-", types.RecvOnly: "<-chan"}
		text = keywords[t.Dir()] + " (" + inner(t.Elem()) + ")"
	case *types.Signature:
		text = "func" + signature(t)
	case *types.Struct:
		text = "struct" + members(t.NumFields(), func(i int) (types.Object, string) {
			field := inner(t.Field(i).Type()) + " " + strconv.Quote(t.Tag(i))
			if !t.Field(i).Embedded() {
				field = t.Field(i).Name() + " " + field
			}
			return t.Field(i), field
		})
	case *types.Interface:
		text = "any"
		if !t.Empty() {
			text = "interface" + members(t.NumMethods(), func(i int) (types.Object, string) {
				return t.Method(i), t.Method(i).Name() + signature(t.Method(i).Signature())
			})
		}
	default:
		return "", mapping.Unsupported(t)
	}
	return text, err
}

var show = mapping.Show

// bareName writes a type without the names of packages.
func bareName(t types.Type) string {
	return types.TypeString(t, func(*types.Package) string { return "" })
}
