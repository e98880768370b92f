package facts

// A Param is a parameter that Python sees. A method's receiver is its first.
type Param struct {
	Name string // its name in Python
	Mode Mode   // how C reads the argument

	// TakesColumn reports that C looks out for a column in the argument's place. The function then runs on each of its
	// rows, or else says that no column can hold its results.
	TakesColumn bool

	Lifetime
	Usage
	Callbacks
	Constraint
	Packing

	Access Access // what the function does with the Go objects in the argument
}

// Lifetime says for how long Go may use an argument's memory, which decides whether Go can borrow it from Python.
// It is zero if Go is done with the memory when the call returns.
type Lifetime struct {
	// Kept reports that Go may use the argument after the call.
	Kept bool

	// AlwaysKept reports that Go is sure to, since the value is assigned to a field or returned by a callable.
	AlwaysKept bool

	// ContainerKept reports that Go may keep a slice or a map in the argument. That matters only if Python passes
	// a view of one of Go's own containers.
	ContainerKept bool

	// KeepsArrow reports that Go may use a part of the argument's Arrow data when nothing keeps that data alive.
	KeepsArrow bool

	// SequenceMayBorrow reports that only a sequence which the function returns keeps the argument, so that it can
	// stay borrowed while the sequence runs.
	SequenceMayBorrow bool

	// Copy reports that Go always gets a copy, as dlpackgo:copy asks.
	Copy bool
}

// Usage says what the function does with an argument.
type Usage struct {
	// Written reports that Go may change the argument's elements or entries.
	Written bool

	// WrittenBySequence reports that a sequence which the function returns may change them as it runs.
	WrittenBySequence bool

	// Output reports that the function only sets the elements, and expects them to start as zeros.
	Output bool

	// Raw reports that Go may use the whole slice under a matrix or an image, so its rows must have no gaps.
	Raw bool

	// StoresOtherArgs reports that the argument may be a view of a Go container, in which the function may store
	// its other arguments. Those are then kept.
	StoresOtherArgs bool

	// ByPointer reports that the function wants a pointer in this any, so it gets one to whatever is passed.
	ByPointer bool

	// Polled reports that the argument is a channel from which Go may receive without waiting.
	Polled bool

	// IsCount reports that the argument is an integer on which the length of a call depends.
	IsCount bool

	// Nilable reports that the function compares the argument with nil, so it may be None.
	Nilable bool

	// Optional reports that the caller may leave the argument out.
	Optional bool
}

// Callbacks describes an argument's part in the calls that Go makes back into Python, to a callable or to an object
// that implements a Go interface.
type Callbacks struct {
	// Implementable reports that the argument is or holds an interface, which a Python object may implement.
	Implementable bool

	// ProxyNotKept reports that Go uses such an object only during the call, and on the call's own goroutine.
	ProxyNotKept bool

	// Exposure is how this argument's memory may reach the methods of such an object.
	Exposure Exposure

	// FreshArgs reports that Go allocates each array that it passes to this callable and never uses it again,
	// so it needs no copy.
	FreshArgs bool

	// Reuse is what Go goes on changing inside the structs that it passes to this callable.
	Reuse Reuse
}

// An Exposure is how an argument's memory can reach a method of an interface that Python implements.
// It is zero if the memory cannot.
type Exposure uint8

const (
	AsCopy      Exposure = 1 + iota // Python gets a copy, whose changes come back
	ByReference                     // it is inside a Go object, which Python may keep
)

// A Constraint is what directives demand of a tensor argument.
type Constraint struct {
	Shape    []string // nil for any shape; each extent is a number, a name, or "_" for any
	IsExtent bool     // the argument is an integer that the shape of a result names
	Order    byte     // 'C', 'F', or 0 for any
	Device   string   // "cpu", "cuda", or "" for any
	DeviceID int32    // which of those devices, or -1 for any; unused unless Device is set
}

// Packing says which shortcuts are safe when the argument is a Python list.
type Packing struct {
	// Transient reports that nothing can refer to the argument after the call. The numbers of a list can then stay
	// where C packed them, in the call's frame, and need not be copied to Go's heap.
	Transient bool

	// PackedClass is the number of a class whose structs hold only numbers, or 0. Go does not write the argument,
	// so C may copy a list of such structs into one block.
	PackedClass int
}

// A Mode tells C how to read an argument. Package wire checks that C has the same letters.
type Mode byte

const (
	Plain   Mode = 'p' // scalars, strings, Go objects, and lists and dicts of them
	Lend    Mode = 'l' // tensors too, which are borrowed for the length of the call
	Vector  Mode = 'v' // like Lend, but a list of floats or of ints is packed into an array
	Own     Mode = 'o' // tensors that Go may retain
	Structs Mode = 's' // like Own, but an object with named fields or columns is left for Go to ask about
	Python  Mode = 'y' // the Python object itself
	Numbers Mode = 'n' // like Plain, but like Own for anything that has axes
	Views   Mode = 'w' // like Own, but a view of Go's numbers stays a Go object
	Items   Mode = 'i' // in the mode that the first argument, which is a view, has for its items
)

// Modes tells C how to call a Python callable that stands for a Go func.
type Modes struct {
	Params   Mode // for what the callable puts in the lists and dicts that it is given
	Results  Mode // for what it returns
	Variadic bool // the last argument is a sequence of further ones
	Fails    bool // the func has an error result
}
