package facts

// This file has every number that Go shares with the runtime package, whose _numbers.py is rendered from it:
//
//	go test ./pkg/pycall/facts -update
//
// Package wire checks at compile time those that C has too.

// The classes of the runtime package, which come before a module's own.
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
	FrameClass
	FirstClass // of the generated classes
)

// A Form is the Python type in which an array arrives.
type Form uint32

// The forms of an array.
const (
	NoForm      Form = iota // none has been chosen
	DefaultForm             // no argument came from a framework: an ndarray, but a Tensor for a *dlpack.Tensor
	NumPyForm
	TensorForm
	TorchForm
	JAXForm
	ListForm
	OtherForm // of another framework, to which _arrays.py gives a number above this one
)

// How much Python wants from an io.Reader.
const (
	ReadFully = iota // all that was asked for, unless the end comes first
	ReadOnce         // what has arrived, which is nothing only at the end
	ReadLine         // as ReadFully, but no further than a newline
)

// Whether Go may read ahead in a Python file, and give back what it does not use.
const (
	RewindsPoorly  = iota // going back is slow or impossible
	RewindsCheaply        // going back is cheap, but others may look at the position
	RewindsUnseen         // nobody else sees the position
)

// Where a Python object has a method of a Go interface.
const (
	MethodMissing = iota
	MethodInGo
	MethodInPython
)
