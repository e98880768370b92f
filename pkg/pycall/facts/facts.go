// Package facts declares what the build finds out about a function. The generator writes these values into a
// module, and package pycall acts on them. It is plain Go, so that both can import it.
package facts

import "slices"

// A Function is a bound function, method, constructor or accessor.
type Function struct {
	Key               string // by which Python asks for it
	Label             string // in messages, such as "Index.search()"
	Variadic          bool
	IsAccessor        bool               // Go still has its results, so tensors are not given away
	FreshYields       bool               // what its iterator yields needs no copy
	Reuse             Reuse              // inside the structs that its iterator yields
	GoroutinesUseArgs bool               // goroutines use its arguments
	SingleWordAccess  bool               // it only loads or stores one word
	IsConstructor     bool               // it makes the struct for an object's __init__
	Field             *Field             // that it only reads, if C can do so in its place
	IsDirectAccess    bool               // it is an operation on a field, a variable or a view
	Closes            bool               // it is a Close method
	Mutex             []int              // the index of one in the receiver that guards what it uses, and that it does not take
	Variables         map[string]*Access // to package variables, by path.Name
	ResultsShare      uint64             // what its results share with each other, as in [Access]

	Returns  Returns
	Settings Settings

	Elementwise bool      // its parameters and results are numbers, so it takes tensors for them too
	Parallel    bool      // and may then run on all cores
	Results     []Result  // if a directive gives their shapes
	Operator    *Operator // if it takes or gives tensors
}

// Settings says what a function does with the package variables that a forked child has lost, by their names.
type Settings struct {
	Reads      []string
	Changes    []string
	Gives      []string // a result is the variable, or part of it
	Configures bool     // all that it does is change those, to suit its arguments
	Edits      bool     // likewise its receiver, which may be a variable
	ReadsPart  bool     // it reads a field as a part, whose own use is checked
	ReadsAny   bool     // it could not be analysed
}

// Returns is what directives say of the types of a function's results.
type Returns struct {
	Form     Form   // of its arrays, and of those that it passes to callables
	Like     string // or else the parameter whose framework those take
	Array    bool   // slices of rows, of records and of bytes are arrays
	Shaped   bool   // a framework relies on their shapes, so slices of rows and of bytes are arrays
	Optional bool   // a nil slice or map is None
}

// NamesForm reports whether a directive has chosen the form of the arrays.
func (r Returns) NamesForm() bool { return r.Form != NoForm || r.Like != "" }

// KeepsClasses reports whether a named slice or array is given as its class, which only a framework's array cannot be.
func (r Returns) KeepsClasses() bool {
	return !r.NamesForm() || r.Form == TensorForm || r.Form == ListForm
}

// A Form is what Python has for an array. exchange/state.h and _routes.py have the same numbers.
type Form uint32

const (
	NoForm      Form = iota
	DefaultForm      // no framework came: an ndarray, but a Tensor for a *dlpack.Tensor
	NumPyForm
	TensorForm
	TorchForm
	JAXForm
	ListForm
	OtherForm // of another framework, to which _arrays.py gives a number above this one
)

// A Field is a struct's own, and a real number or a bool that has no class.
type Field struct {
	Class int
	Name  string // in Go
}

// A Result is one of a function's, without a last error.
type Result struct {
	// Shape is as a Param's, in which a name may also be that of an integer parameter. ["*x"] is the whole shape of the
	// parameter x. It is nil for a result that is no tensor.
	Shape []string
	Flat  bool // it is a slice, which is given that shape
}

// An Operator is what a framework has to know of a function before it runs.
type Operator struct {
	// Types has a line for each instance: a word for each parameter, ">", and a word for each result. A word is "number",
	// "tensor" or "written", with ":" and its dtype if that is fixed; or "str" or "other".
	Types    []string
	Backward string // the Key of the function that gives its gradients, or ""
	New      bool   // each result is memory that nothing else refers to
}

// A Param is a parameter that Python sees.
type Param struct {
	Name              string
	Mode              Mode
	Kept              bool // Go may use it after the call
	AlwaysKept        bool // Go is sure to: it is assigned to a field, or returned by a callable
	ContainerKept     bool // Go may hold a container in it after the call, which matters for a view
	KeepsArrow        bool // Go may use a part of its Arrow data when nothing keeps that alive
	Raw               bool // Go may use all of the slice under a matrix or an image, so that must have no gaps
	Written           bool
	WrittenBySequence bool // a sequence that the function returns writes it as it runs
	SequenceMayBorrow bool // nothing else keeps it, so that sequence may borrow it
	Exposure          Exposure
	Implementable     bool   // it is or holds an interface, which a Python object may implement
	ProxyNotKept      bool   // Go uses such an object only during the call
	StoresOtherArgs   bool   // the function may store its other arguments in it, and it may be a live container
	Polled            bool   // it is a channel that Go may receive from without waiting
	Nilable           bool   // the function compares it with nil
	Optional          bool   // so it may be left out
	Output            bool   // the function only sets its elements, and expects zeros
	FreshArgs         bool   // what Go passes to this callable needs no copy
	Reuse             Reuse  // inside the structs that Go passes to it
	Access            Access // to the Go objects in it
	Transient         bool   // nothing can refer to it after the call, so a list need not leave the frame
	PackedClass       int    // the class of structs of numbers, a list of which C may copy since Go does not write it; or 0

	// From directives.
	Copy     bool
	Shape    []string // nil for any; an extent is a number, a name, or "_"
	IsExtent bool     // the shape of a result names this integer
	Order    byte     // 'C', 'F' or 0
	Device   string   // "cpu", "cuda" or ""
	DeviceID int32    // -1 for any, if Device is set
}

// An Exposure is how an argument's memory can reach a method of an interface that Python implements.
type Exposure uint8

const (
	AsCopy      Exposure = 1 + iota // as a copy, whose changes come back
	ByReference                     // inside a Go object, which Python may keep
)

// The classes of the runtime package, which come before a module's own. _classes.py has them in this order.
const (
	IteratorClass = iota
	OpaqueClass
	ErrorClass
	SetClass
	RecordsClass
	TimeClass
	DurationClass
	BigIntClass
	ArrayInPlaceClass
	SequenceViewClass
	MappingViewClass
	SetViewClass
	FirstClass
)

// FileMethods has those of Go's that a Python file serves, and what the file needs for each.
var FileMethods = map[string]string{
	"Read": "read", "ReadByte": "read", "ReadAt": "read seek", "Seek": "seek", "Size": "seek", "Close": "close",
	"Write": "write", "WriteByte": "write", "WriteString": "write", "WriteAt": "write seek", "Flush": "flush",
}

// A Mode tells C how to read an argument. pycall.h describes them.
type Mode byte

const (
	Plain   Mode = 'p'
	Lend    Mode = 'l'
	Vector  Mode = 'v'
	Own     Mode = 'o'
	Structs Mode = 's'
	Python  Mode = 'y'
	Numbers Mode = 'n'
	Views   Mode = 'w'
	Items   Mode = 'i'
)

// A Reuse says what Go goes on changing inside the structs that it yields or passes to a callable. Python gets
// copies of that, so that the values which it keeps stay right.
type Reuse struct {
	// Buffers reports that a slice, map, matrix, image or view inside such a struct,
	// at any depth, may be written after it was handed out. Doubt counts.
	Buffers bool

	// Pointers lists, sorted and as path.Name, the struct types whose pointers lead to what is refilled.
	// Such a struct was allocated by the call, or is the same shared place every time. The receiver,
	// the arguments and the elements of lasting collections are left out: their identity matters.
	Pointers []string
}

// With returns what is refilled in either.
func (r Reuse) With(other Reuse) Reuse {
	return Reuse{r.Buffers || other.Buffers, slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Pointers, other.Pointers))))}
}

// An Access is what a function does with an object or a package variable.
type Access struct {
	Mode AccessMode
	// These are sets of the types that objects may come to share, as bits that the build has chosen.
	Shares  uint64 // what it stores in another, or returns
	Changes uint64 // what its writes can reach
	Reaches uint64 // what the object's fields lead to
	Within  uint64 // what the object may be, or be part of
}

// An AccessMode is a set of the following. A function that synchronises on an object neither Reads nor Writes it.
type AccessMode uint16

const (
	Reads             AccessMode = 1 << iota // without a lock of its own
	Writes                                   // likewise
	MayWait                                  // for another thread, if the object's type has the means
	Stored                                   // it is stored in another that is Stored, or the other way round
	Returned                                 // a result may share memory with it
	Locks                                    // a mutex in it, or for a variable any that is one
	UsesMap                                  // in it, and never waits for another thread
	ChangesMap                               // likewise
	HoldsView                                // the call uses it only as what holds a view
	LeavesLock                               // a panic may skip the unlocking of such a mutex
	LeavesHalfChanged                        // it is half changed if a callable or a goroutine cuts the call short
)
