// Package symbol gives types and declarations names by which another process that has loaded the same code can find
// them. Go's own notation would not do: it cannot name what another package hides.
package symbol

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"strings"
)

// A Name stands for a type, or for a declaration at package level.
type Name string

// ErrUnnamed is the error for what has no Name, such as a type parameter or a type that a function declares.
var ErrUnnamed = errors.New("it cannot be named outside this process")

// A Table translates for one loaded program. It is not safe for concurrent use.
type Table struct {
	imported func(path string) *types.Package
	names    map[types.Type]Name
	types    map[Name]types.Type
}

// NewTable returns the Table of a program. imported returns one of its packages, or nil.
func NewTable(imported func(path string) *types.Package) *Table {
	return &Table{imported: imported, names: map[types.Type]Name{}, types: map[Name]types.Type{}}
}

// NameOfObject names a declaration.
func (t *Table) NameOfObject(obj types.Object) (Name, error) {
	name := Name(pathOf(obj) + " " + obj.Name())
	if t.Object(name) != obj {
		return "", fmt.Errorf("%s: %w", obj, ErrUnnamed)
	}
	return name, nil
}

// Object returns the declaration that has a Name, or nil.
func (t *Table) Object(name Name) types.Object {
	path, identifier, _ := strings.Cut(string(name), " ")
	if path == "" {
		return types.Universe.Lookup(identifier)
	}
	if pkg := t.imported(path); pkg != nil {
		return pkg.Scope().Lookup(identifier)
	}
	return nil
}

// NameOfType names a type. It succeeds only if [Table.Type] gives an identical type back.
func (t *Table) NameOfType(typ types.Type) (Name, error) {
	if name, known := t.names[typ]; known {
		return name, nil
	}
	root, err := t.describe(typ)
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(root)
	if err != nil {
		return "", err
	}
	name := Name(text)
	if found, err := t.Type(name); err != nil || !types.Identical(found, typ) {
		return "", fmt.Errorf("%s: %w", typ, ErrUnnamed)
	}
	t.names[typ] = name
	return name, nil
}

// Type returns the type that has a Name.
func (t *Table) Type(name Name) (types.Type, error) {
	if typ, known := t.types[name]; known {
		return typ, nil
	}
	var root node
	if err := json.Unmarshal([]byte(name), &root); err != nil {
		return nil, err
	}
	typ, err := t.build(root)
	if err != nil {
		return nil, err
	}
	t.types[name] = typ
	return typ, nil
}

// A node is a type as a tree, whose leaves are declarations.
type node struct {
	Kind     string
	Declared Name     `json:",omitempty"`
	Parts    []node   `json:",omitempty"` // its elements, members or type arguments
	Members  []member `json:",omitempty"` // one for each of the Parts of a struct or an interface
	Number   int64    `json:",omitempty"` // an array's length, or a channel's direction
	Variadic bool     `json:",omitempty"`
}

// A member is a field or a method.
type member struct {
	Package, Name string
	Embedded      bool   `json:",omitempty"`
	Tag           string `json:",omitempty"`
}

func (t *Table) describe(typ types.Type) (n node, err error) {
	var parts []types.Type
	switch u := types.Unalias(typ).(type) {
	case *types.Basic:
		n = node{Kind: "declared", Declared: Name(" " + u.Name())}
		if u.Kind() == types.UnsafePointer {
			n = node{Kind: "unsafe pointer"}
		}
	case *types.Named:
		n.Kind = "declared"
		if n.Declared, err = t.NameOfObject(u.Obj()); err != nil {
			return n, err
		}
		for argument := range u.TypeArgs().Types() {
			parts = append(parts, argument)
		}
	case *types.Pointer:
		n.Kind = "pointer"
		parts = []types.Type{u.Elem()}
	case *types.Slice:
		n.Kind = "slice"
		parts = []types.Type{u.Elem()}
	case *types.Array:
		n = node{Kind: "array", Number: u.Len()}
		parts = []types.Type{u.Elem()}
	case *types.Chan:
		n = node{Kind: "chan", Number: int64(u.Dir())}
		parts = []types.Type{u.Elem()}
	case *types.Map:
		n.Kind = "map"
		parts = []types.Type{u.Key(), u.Elem()}
	case *types.Signature:
		n = node{Kind: "func", Variadic: u.Variadic()}
		parts = []types.Type{u.Params(), u.Results()}
	case *types.Tuple:
		n.Kind = "tuple"
		for v := range u.Variables() {
			parts = append(parts, v.Type())
		}
	case *types.Struct:
		n.Kind = "struct"
		for i := range u.NumFields() {
			field := u.Field(i)
			n.Members = append(n.Members, member{pathOf(field), field.Name(), field.Embedded(), u.Tag(i)})
			parts = append(parts, field.Type())
		}
	case *types.Interface:
		n.Kind = "interface"
		for method := range u.Methods() {
			n.Members = append(n.Members, member{Package: pathOf(method), Name: method.Name()})
			parts = append(parts, method.Type())
		}
	default:
		return n, fmt.Errorf("%s: %w", typ, ErrUnnamed)
	}
	for _, part := range parts {
		described, err := t.describe(part)
		if err != nil {
			return n, err
		}
		n.Parts = append(n.Parts, described)
	}
	return n, nil
}

func (t *Table) build(n node) (types.Type, error) {
	parts := make([]types.Type, len(n.Parts))
	for i, part := range n.Parts {
		var err error
		if parts[i], err = t.build(part); err != nil {
			return nil, err
		}
	}
	switch n.Kind {
	case "declared":
		obj := t.Object(n.Declared)
		if obj == nil {
			return nil, fmt.Errorf("the program does not declare %q", n.Declared)
		}
		if len(parts) == 0 {
			return obj.Type(), nil
		}
		return types.Instantiate(nil, obj.Type(), parts, false)
	case "unsafe pointer":
		return types.Typ[types.UnsafePointer], nil
	case "pointer":
		return types.NewPointer(parts[0]), nil
	case "slice":
		return types.NewSlice(parts[0]), nil
	case "array":
		return types.NewArray(parts[0], n.Number), nil
	case "chan":
		return types.NewChan(types.ChanDir(n.Number), parts[0]), nil
	case "map":
		return types.NewMap(parts[0], parts[1]), nil
	case "func":
		return types.NewSignatureType(nil, nil, nil, parts[0].(*types.Tuple), parts[1].(*types.Tuple), n.Variadic), nil
	case "tuple":
		var variables []*types.Var
		for _, part := range parts {
			variables = append(variables, types.NewParam(token.NoPos, nil, "", part))
		}
		return types.NewTuple(variables...), nil
	case "struct":
		var fields []*types.Var
		var tags []string
		for i, m := range n.Members {
			fields = append(fields, types.NewField(token.NoPos, t.imported(m.Package), m.Name, parts[i], m.Embedded))
			tags = append(tags, m.Tag)
		}
		return types.NewStruct(fields, tags), nil
	case "interface":
		var methods []*types.Func
		for i, m := range n.Members {
			sig := parts[i].(*types.Signature)
			methods = append(methods, types.NewFunc(token.NoPos, t.imported(m.Package), m.Name, sig))
		}
		return types.NewInterfaceType(methods, nil).Complete(), nil
	}
	return nil, fmt.Errorf("no type is of the kind %q", n.Kind)
}

// pathOf returns the import path of the package that declares obj, or "" if the language does.
func pathOf(obj types.Object) string {
	if obj.Pkg() == nil {
		return ""
	}
	return obj.Pkg().Path()
}
