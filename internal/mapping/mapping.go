// Package mapping says what each kind of Go type is in Python. One [Mapping] has all that the build knows
// about a kind. The analysis, the generator and the stubs read it, and name no kind themselves unless Go's
// syntax sets it apart.
package mapping

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/gotypes"
)

// A Mapping describes one kind of Go type.
type Mapping struct {
	// A type is of this kind if it has one of the Names, each "path.Name" or "*path.Name", or else if Match says so.
	Names []string
	Match func(t types.Type) bool
	// General makes it give way to any other mapping that matches.
	General bool
	// Inner returns the types inside t that are converted too, as Elem or as Key and Elem, or why t cannot be
	// bound. It is nil if there are none.
	Inner func(t types.Type) ([]types.Type, error)
	// Only is the one place where it may stand, if it is not Anywhere.
	Only Place

	Memory Memory
	// Base is the Python type of a result, if a type that is defined from this kind gets a class derived from that.
	Base string
	// HasClass gives the struct or the interface a Python class.
	HasClass bool
	// Forms names the types that a tensor may become, for an interface with a Header. One that is no pointer holds
	// the form before it in its first field.
	Forms []string
	// Copied is why an argument is always copied, if it is, for the build report.
	Copied string
	// Sized reports that a function may be given an empty one to size.
	Sized bool

	// These are templates on an analyse.Type. Codec is a Go expression for the conversion, from a package in
	// a directory below pycall. Accepts and Gives annotate a parameter and a result. They reach even Python's
	// built-in types through private names, since a Go function may be called List or Int.
	Codec, Accepts, Gives string

	InAny InAny
}

// A Place is where a type stands.
type Place int

const (
	Anywhere Place = iota
	Parameter
	Result
	Signature // a parameter or a result, but not inside another type
	Nested    // in a container or a callback
)

// Includes reports whether a type that may stand at p may stand at a Parameter, a Result or a Nested place.
func (p Place) Includes(at Place) bool {
	return p == Anywhere || p == at || p == Signature && at != Nested
}

// Memory is a set of the things that a value from Python may be or lead to, apart from its Inner types.
type Memory uint16

const (
	Value        Memory = 1 << iota // a copy that shares nothing, such as a number
	Elements                        // a slice over a tensor's memory
	ElementsCopy                    // a tensor's elements, by value
	View                            // a dlpack view over a tensor's memory
	Handle                          // a *dlpack.Tensor, which Go may retain
	Header                          // a pointer to a struct whose slices lie over a tensor's memory
	Items                           // a new slice or map of its Inner types, whose changes go back to Python
	Objects                         // Go's own values, which Python has only as objects
	Callable                        // a Python callable, or a func that Go gave
	Sequence                        // a func that one side iterates over
	Channel                         // likewise
	Reference                       // a reference to a Python object
	Hidden                          // nothing: Python does not see the parameter

	// Tensors are those that take a tensor.
	Tensors = Elements | ElementsCopy | View | Handle | Header
)

// InAny says what Python gets for a value of this kind that an empty interface holds.
type InAny int

const (
	Reflected InAny = 1 + iota // what its shape suggests: a number, a str, a tensor, a list, a dict or its class
	Offered                    // what its codec gives for Names[0]. Among interfaces, the first declared is tried first
	Opaque                     // an object that only Go can look into
)

// All has the mappings, in the order of their declaration.
var All []*Mapping

func add(m Mapping) *Mapping {
	All = append(All, &m)
	return &m
}

// Of returns the mapping of t, or nil.
func Of(t types.Type) (found *Mapping) {
	name := nameOf(t)
	for _, m := range All {
		if slices.Contains(m.Names, name) {
			return m
		}
		if (found == nil || found.General) && m.Match != nil && m.Match(t) {
			found = m
		}
	}
	return found
}

// MemoryOf returns the memory of t's mapping. A type that has none can only be Go's own.
func MemoryOf(t types.Type) Memory {
	if m := Of(t); m != nil {
		return m.Memory
	}
	return Objects
}

// FormPackages returns the paths of the packages that declare any mapping's Forms.
func FormPackages() (paths []string) {
	for _, m := range All {
		for _, form := range m.Forms {
			paths = append(paths, strings.TrimPrefix(form[:strings.LastIndex(form, ".")], "*"))
		}
	}
	return slices.Compact(paths)
}

// Lookup returns the type that one of the Names or Forms stands for, or nil if the program lacks its package.
func Lookup(name string, packageOf func(path string) *types.Package) types.Type {
	name, isPointer := strings.CutPrefix(name, "*")
	dot := strings.LastIndex(name, ".")
	pkg := packageOf(name[:dot])
	if pkg == nil {
		return nil
	}
	t := pkg.Scope().Lookup(name[dot+1:]).Type()
	if isPointer {
		return types.NewPointer(t)
	}
	return t
}

// nameOf is the inverse of Lookup. It returns "" for a type that has no such name.
func nameOf(t types.Type) string {
	star := ""
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		star, t = "*", pointer.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return ""
	}
	return star + named.Obj().Pkg().Path() + "." + named.Obj().Name()
}

// is reports whether the underlying type of t is a U.
func is[U types.Type](t types.Type) bool {
	_, ok := t.Underlying().(U)
	return ok
}

// element is the Inner of a type that has one.
func element(t types.Type) ([]types.Type, error) { return []types.Type{gotypes.ElemOf(t)}, nil }

// Unsupported returns the error for a type that cannot be bound.
func Unsupported(t types.Type) error { return fmt.Errorf("%s has no Python form", Show(t)) }

// pointer is is for a pointer type that has no name of its own.
func pointer(t types.Type) bool { return gotypes.Pointee(t) != t }

// Show writes a type for the user.
func Show(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }
