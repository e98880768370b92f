// Package analyse decides what a Go package looks like from Python: which declarations are bound, under
// which names and conversions, and which arguments must be copied.
package analyse

import (
	"go/types"
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/flow"
)

// A Module is everything that is bound, in a stable order.
type Module struct {
	Doc       string
	Imports   map[string]string // path by the name that Go spellings use
	Functions []*Function       // and the accessors of variables
	Classes   []*Class
	Enums     []*Enum
	Constants []*Constant
	Sentinels []*Sentinel
	InAny     []*Type // of other packages, whose conversions serve inside an any
	Report    Report
}

// A Kind is a way of converting a Go type.
type Kind int

// The kinds.
const (
	Number Kind = iota
	String
	Slice // of numbers
	Array // of numbers
	Rows  // a slice of slices of numbers
	View
	MutView
	Tensor
	Exporter
	Gonum
	Image
	List // any other slice
	Map
	Object // a pointer to a struct, or an interface
	Struct
	Any
	Python
	Seq
	SeqOrError
	SeqOfPairs
	Func
	Context
)

// A Type is a Go type that has a conversion.
type Type struct {
	Kind      Kind
	Go        string // its spelling in generated code
	Name      string // Number: "bool", "int", "float" or "complex". Gonum and Image: the type's own name
	Key, Elem *Type
	Class     *Class
	Signature *Signature // of a Func
}

// A Signature is the Go side of a function.
type Signature struct {
	Params   []*Type // with the receiver and contexts
	Results  []*Type // without a last error
	Fails    bool    // it has one
	Variadic bool
}

// An Action is what a Function does with its Target.
type Action int

// The actions.
const (
	Call Action = iota
	Get
	GetAddress // of a struct, so that its fields can be set
	GetSlice   // of an array, likewise
	GetSelf    // the receiver, to convert it in another way
	Set
	Construct
)

// A Function is anything that Python calls.
type Function struct {
	Name       string // in its module or class
	Key        string // unique in the module
	Label      string // in messages
	Doc        string
	Action     Action
	Class      *Class // of which it is a member
	Params     []*Param
	Instances  []*Instance // one, unless it is generic
	Deciders   [][]int     // for each element type parameter, the Params that mention it
	Like       string
	Writes     []string
	Fresh      bool
	Reuse      flow.Reuse // inside the structs that it yields
	Concurrent bool       // goroutines use its arguments
	Brief      bool       // it only loads or stores one word
	Parallel   bool       // it starts goroutines
	Delegates  bool       // it may wait for a goroutine that it did not start
	Variables  map[string]*Access
	Common     uint64 // the following, as bits

	evidence *evidence    // nil for an accessor or a constructor
	common   []types.Type // of what its results share with each other
}

// An Instance is a function with its type arguments.
type Instance struct {
	Target   string   // a spelled function or variable, or the name of a method or field
	Elements []string // the spelled element types
	*Signature
}

// A Param is a parameter that Python sees.
type Param struct {
	Name                          string
	Index                         int // in each instance's Params
	Kept, Adopted, Written, Fresh bool
	Reuse                         flow.Reuse // inside the structs that Go passes to it
	Access                        Access
	Copy                          bool
	Shape                         []string
	Order                         byte
	Device                        string // "", "CPU" or "CUDA"
	DeviceID                      int
}

// A Class is a struct or an interface.
type Class struct {
	Name, Doc   string
	Go          string
	Number      int
	Constructor *Function // nil for an interface
	ByValue     bool      // the package expects an interface to hold the struct, not a pointer to it
	IsImage     bool      // of 16 bits: a parameter takes a tensor too, and the Exporter gives one
	Fields      []*Field
	Methods     []*Function
	Stringer    *Function
	Exporter    *Function
}

// Members returns everything of a class that Python calls.
func (c *Class) Members() []*Function {
	all := []*Function{c.Constructor}
	for _, field := range c.Fields {
		all = append(all, field.Get, field.Set)
	}
	if c.IsImage {
		all = append(all, c.Exporter)
	}
	return slices.DeleteFunc(append(all, c.Methods...), func(fn *Function) bool { return fn == nil })
}

// AllFunctions returns everything that Python calls.
func (m *Module) AllFunctions() []*Function {
	all := slices.Clone(m.Functions)
	for _, class := range m.Classes {
		all = append(all, class.Members()...)
	}
	return all
}

// A Field is an attribute. Either accessor may be nil.
type Field struct {
	Name, Doc string
	Get, Set  *Function
	Direct    bool // not promoted, so the constructor takes it
}

// An Enum is a named integer type with constants.
type Enum struct {
	Name, Doc string
	Members   []*Constant
}

// A Constant has its value as a Python literal.
type Constant struct {
	Name    string
	Type    string // "int", "bool", "float", "complex" or "str"
	Literal string // for "str", the text itself
	Enum    *Enum
}

// A Sentinel is an exported error value.
type Sentinel struct{ Name, Doc, Go string }

// Walk visits t and the types inside it, but not those of a Func.
func (t *Type) Walk(visit func(*Type)) {
	if t != nil {
		visit(t)
		t.Key.Walk(visit)
		t.Elem.Walk(visit)
	}
}

// Contains reports whether t, or a type inside it, is of one of the kinds.
func (t *Type) Contains(kinds ...Kind) (found bool) {
	t.Walk(func(inner *Type) {
		for _, kind := range kinds {
			found = found || inner.Kind == kind
		}
	})
	return found
}

// HasTensors reports whether t takes its elements from tensors.
func (t *Type) HasTensors() bool {
	found := t.Contains(Slice, Array, Rows, View, MutView, Tensor, Gonum, Image)
	t.Walk(func(inner *Type) { found = found || inner.IsDeepImage() })
	return found
}

// IsDeepImage reports whether t points to an image of 16 bits.
func (t *Type) IsDeepImage() bool { return t.Kind == Object && t.Class.IsImage }
