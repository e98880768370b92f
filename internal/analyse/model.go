// Package analyse decides what Go packages look like from Python: which declarations are bound, under
// which names and conversions, and which arguments must be copied.
package analyse

import (
	"go/types"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/flow/brevity"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// An Extension is everything that is bound, in a stable order.
type Extension struct {
	Modules []*Module         // the top level first
	Classes []*Class          // of all modules, by number
	Imports map[string]string // path by the name that Go spellings use
	Linked  []string          // the paths of the packages that are imported only for their effects
	InAny   []*Type           // the types whose codecs serve for values inside an any
	Report  Report
	Used    map[*mapping.Mapping]bool // the kinds of type that its signatures have

	HasLog, HasSlog bool // the program has the package log, and log/slog
	HasSymbols      bool // its library is to have them, so each function should keep its own

	chosenFields chosenFields
}

// A Module is the Python module of some Go packages, as a rule one, or an empty one that is only the parent of others.
type Module struct {
	Name      string // dotted, and relative to the top level, whose name is ""
	Doc       string
	Children  []string
	Functions []*Function // with the accessors of variables
	Classes   []*Class
	Generics  []*Generic
	Aliases   []*Alias
	Constants []*Constant
	Sentinels []*Sentinel
	Retired   map[string]string // the Go type for each class name that old pickles may have: see retired.go

	pkgs     []*types.Package
	exported []types.Object // by name
	names    namespace
}

// Key returns what the extension calls one of the module's names.
func (m *Module) Key(name string) string { return strings.TrimPrefix(m.Name+":"+name, ":") }

// A Type is a Go type that has a conversion.
type Type struct {
	*mapping.Mapping
	Go        string // its spelling in generated code
	StandIn   bool   // Go spells another type, since generated code cannot write this one
	Key, Elem *Type
	Class     *Class
	Signature *Signature // of a func that a Python callable can be
	Extra     *mapping.Extra

	of           types.Type
	chosenFields chosenFields
}

// A Signature is the Go side of a function.
type Signature struct {
	Params   []*Type // with the receiver and contexts
	Results  []*Type // without a last error
	Fails    bool    // its last result is an error
	Variadic bool
}

// An Action is what a Function does with its Target.
type Action string

// The actions.
const (
	Call      Action = ""
	Get       Action = "get"
	GetHeld   Action = "held"    // gets what can be changed in place, so that a write reaches Go
	Convert   Action = "convert" // gives its argument in another form, or only checks it
	Set       Action = "set"
	Construct Action = "construct"
	Save      Action = "save"   // gives the state of a struct, for pickle
	Helper    Action = "helper" // calls a function of package pycall, with the receiver as its first argument
)

// A Function is anything that Python calls.
type Function struct {
	facts.Function
	Name         string // in its module or class
	Doc          string
	Action       Action
	Class        *Class // of which it is a member
	Params       []*Param
	Instances    []*Instance // one, unless its arguments' dtypes choose among several
	InferredFrom [][]int     // for each element type parameter, the Params that mention it
	GivesNil     []bool      // for each result, whether it may be nil
	Operator     *Operator   // nil unless it takes or gives tensors

	evidence     *evidence    // nil for an accessor or a constructor
	backward     *directive   // the dlpackgo:backward directive, if it has one
	uses         []use        // what it does with its objects and with package variables
	resultsShare []types.Type // the types of what its results share with each other

	brevity []brevity.Verdict // on each instance, or nil

	changesReceiver bool
	isMaker         bool // it is one of a class's Makers
	hasOwnForm      bool // a directive for it alone has named the form of its arrays
}

// An Instance is a function with its type arguments.
type Instance struct {
	Target   string   // a spelled function or variable, or the name of a method or field; "" to call the receiver
	Elements []string // the spelled element types
	*Signature

	TakesColumns bool // it has a loop over their rows

	typeArgs []types.Type
}

// A Param is a parameter that Python sees.
type Param struct {
	facts.Param
	Index int // in each instance's Params

	goName   string
	whyArrow string // why the analysis says that it keeps Arrow's memory
}

func newParam(name string, index int) *Param {
	return &Param{Param: facts.Param{Name: name}, Index: index}
}

// A Kind says what the instances of a class are.
type Kind string

// The kinds. Instances of all but Value and Enum are handles on Go values.
const (
	Struct    Kind = "struct"
	Interface Kind = "interface"
	Func      Kind = "func"
	Unnamed   Kind = "unnamed" // of a type that generated code cannot write
	Value     Kind = "value"   // derived from a plain Python type
	Enum      Kind = "enum"
)

// A Class is a Go type that has methods or fields, or could have.
type Class struct {
	Kind        Kind
	Name, Doc   string
	Ident       string // Name, or a private one if that is no identifier
	IsUnlisted  bool   // its module has it, but does not show it: Go exports no such name
	Go          string
	Number      int // 0 until it is bound
	Module      *Module
	Generic     *Generic
	Extras      []*mapping.Extra
	Constructor *Function
	Fields      []*Field
	Methods     []*Function
	Special     map[string]*Function // by the name that the templates give to its purpose
	IsError     bool                 // Python knows it through an exception class of the same name

	// Of a struct.
	ByValue bool // the package expects an interface to hold the struct, not a pointer to it

	Makers       []*Function   // the package's constructors, if it has unexported fields
	IsPointerKey bool          // a map has pointers to it as keys, so it compares by those
	RecordFields []RecordField // of its dtype, or nil if it has none

	// Of an interface that Go takes from Python.
	Proxy []*ProxyMethod

	// Of a value or an enum.
	Plain     *Type
	Analysed  bool        // the verdicts on interface parameters cover it
	IsLive    bool        // it is a container with methods, whose instances are views
	Constants []*Constant // an enum's members, as they are declared
	IsFlags   bool        // those are bits, and unions of them

	of           types.Type // never a pointer
	own          bool       // its members may bring in further classes
	accepted     reach      // which declarations take it from Python
	given        bool
	isAssertedTo bool // it is an interface that Go may look for in a Python object which came as another
	isValueKey   bool // it is, or is part of, the key of a map
	names        namespace
}

// OwnFields returns those that its constructor takes, and that a dict may have in its place.
func (c *Class) OwnFields() []*Field {
	return slices.DeleteFunc(slices.Clone(c.Fields), func(f *Field) bool { return !f.Direct })
}

// IsPlain reports whether its instances are Python's own values.
func (c *Class) IsPlain() bool { return c.Kind == Value || c.Kind == Enum }

// IsSlice reports whether its Go type is a slice.
func (c *Class) IsSlice() bool {
	_, is := c.of.Underlying().(*types.Slice)
	return is
}

// HasMoreThanMethods reports whether it has any of Python's protocols.
func (c *Class) HasMoreThanMethods() bool {
	has := func(purpose string) bool { return c.Special[purpose] != nil }
	return len(c.Extras) > 0 || has("len") || has("iter") || has("close") || has("export")
}

// Members returns every function of a class that Python calls.
func (c *Class) Members() []*Function {
	all := append([]*Function{c.Constructor}, c.Makers...)
	for _, field := range c.Fields {
		all = append(all, field.Get, field.Set)
	}
	purposes := []string{"call", "save", "check", "equal", "hash"}
	if c.IsFile() {
		purposes = append(purposes, filePurposes...)
	}
	for _, purpose := range purposes {
		if !slices.Contains(c.Methods, c.Special[purpose]) {
			all = append(all, c.Special[purpose])
		}
	}
	return slices.DeleteFunc(append(all, c.Methods...), func(fn *Function) bool { return fn == nil })
}

// AllFunctions returns everything that Python calls.
func (e *Extension) AllFunctions() (all []*Function) {
	for _, m := range e.Modules {
		all = append(all, m.allFunctions()...)
	}
	for _, class := range e.Classes {
		all = append(all, class.Members()...)
	}
	return all
}

func (m *Module) allFunctions() []*Function {
	all := slices.Clone(m.Functions)
	for _, decl := range m.Generics {
		for _, member := range decl.Members {
			if member.Function != nil {
				all = append(all, member.Function)
			}
		}
	}
	return all
}

// A Field is an attribute. Either accessor may be nil.
type Field struct {
	Name, Doc string
	Get, Set  *Function
	Direct    bool // not promoted, so the constructor takes it
}

// A ProxyMethod is a method of an interface, as Python implements it.
type ProxyMethod struct {
	Go, Name string
	Func     *Type // nil if only Go can
}

// A Generic is a generic type or function, which Python subscripts.
type Generic struct {
	Name, Doc string
	Module    *Module
	Inferred  bool // it is a function whose arguments decide every type parameter
	Members   []*Member
}

// A Member is a class or a function of a Generic.
type Member struct {
	Key      []string // the names of its type arguments
	Args     []*Type  // their conversions; nil for one that has none
	Class    *Class
	Function *Function
}

// An Alias is a second name of a class.
type Alias struct {
	Name  string
	Class *Class
}

// A Constant has its value as a Python literal.
type Constant struct {
	Name    string
	Type    string // "int", "bool", "float", "complex", "str" or "timedelta"
	Literal string // for "str", the text itself
	Class   *Class // of which it is an instance

	// IsGopys reports that gopy writes the constant, as a member of its enum. gopy does so only for one that fits an
	// int64 and is declared in the enum's own module.
	IsGopys bool

	obj *types.Const
}

// A Sentinel is an exported error value.
type Sentinel struct {
	Name, Doc string
	Pointer   string // spells a pointer to its variable, or to a copy of its constant
}

// Contains reports whether t, or a type inside it, is of that kind.
func (t *Type) Contains(kind *mapping.Mapping) bool {
	return t.Any(func(t *Type) bool { return t.Mapping == kind })
}

// Has reports whether t, or a type inside it, has any of that memory.
func (t *Type) Has(memory mapping.Memory) bool {
	return t.Any(func(t *Type) bool { return t.Memory&memory != 0 })
}

// Any reports whether something holds of t, or of a type inside it.
func (t *Type) Any(holds func(*Type) bool) bool {
	return t != nil && (holds(t) || t.Key.Any(holds) || t.Elem.Any(holds))
}

// holdsMemory reports whether Python may get a handle for t, behind which Go's pointers are out of sight.
func (t *Type) holdsMemory() bool {
	const handles = mapping.Objects | mapping.Reference | mapping.Callable | mapping.Sequence | mapping.Channel
	// Whether a view of numbers is over borrowed memory is checked at run time, when it is returned.
	if t == nil || t.Mapping == mapping.Records {
		return false
	}
	isHandle := t.Memory&handles != 0 || t.Memory == mapping.Items && mapping.IsLive(t.of) || t.Mapping == mapping.Box
	return isHandle || t.Key.holdsMemory() || t.Elem.holdsMemory()
}

// Shown returns its name for messages.
func (t *Type) Shown() string { return show(t.of) }

// IsNamedValue reports whether it is a plain Python value, such as an int or a list, that also has a class of its own.
func (t *Type) IsNamedValue() bool { return t.Class != nil && t.Class.Number != 0 && t.Class.IsPlain() }

// IsLive reports whether its values are views that have a class.
func (t *Type) IsLive() bool { return t.IsNamedValue() && t.Class.IsLive }

// HasParts reports whether Python may have objects that lie inside a variable of this type.
func (t *Type) HasParts() bool {
	switch t.of.Underlying().(type) {
	case *types.Struct, *types.Array, *types.Slice, *types.Map, *types.Interface:
		return t.Memory != mapping.Value
	}
	return t.StandIn
}

// IsException reports whether Python has its values as exceptions.
func (t *Type) IsException() bool {
	return t.Class != nil && t.Class.Number != 0 && t.Class.IsError && t != t.Class.Plain && !t.StandIn
}

// IsNumber reports whether it is one that tensors hold, or a bool.
func (t *Type) IsNumber() bool {
	return t.Memory == mapping.Value && t.of != nil && mapping.NumberName(t.of) != "" && !isErrorType(t.of)
}

// IsAsWideAsPythons reports whether it is a bool, or a number of the dtype that Python's int or float stands for.
func (t *Type) IsAsWideAsPythons() bool {
	return slices.Contains([]string{"bool", "int64", "float64"}, dtypeName(t.of))
}

// IsTensor reports whether it takes a tensor that has at least one axis.
func (t *Type) IsTensor() bool {
	return t.Memory&mapping.Tensors != 0 || t.Mapping == mapping.Rows || t.Mapping == mapping.List && t.Elem.IsTensor()
}

// IsFile reports whether it is an interface that a Python file may have the methods for.
func (t *Type) IsFile() bool {
	return t.Mapping == mapping.Interface && isFileInterface(t.of)
}

func isFileInterface(t types.Type) bool {
	iface, ok := t.Underlying().(*types.Interface)
	isOther := func(m *types.Func) bool { return facts.FileMethods[m.Name()] == "" }
	return ok && !slices.ContainsFunc(slices.Collect(iface.Methods()), isOther)
}

// IsNilable reports whether it is an object that may be nil.
func (t *Type) IsNilable() bool {
	return (t.HasClass || t.Mapping == mapping.BigIntPointer) && !gotypes.IsStruct(t.of)
}

// IsNil reports whether its zero value is nil, and Python may pass None for that.
func (t *Type) IsNil() bool {
	switch t.of.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Map, *types.Interface, *types.Signature:
		return true
	}
	return false
}

// TakesDict reports whether it is a struct, or a pointer to one, for which a dict of its fields can stand.
func (t *Type) TakesDict() bool {
	isStruct := t.Mapping == mapping.Struct || t.Mapping == mapping.Pointer
	return isStruct && len(t.Class.OwnFields()) > 0
}

// IsSized reports whether a function that writes it may be given an empty one to size.
func (t *Type) IsSized() bool { return t.Sized && !types.IsInterface(t.of) }
