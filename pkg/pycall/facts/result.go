package facts

// Returns is what directives say about the Python types of a function's results.
type Returns struct {
	Form     Form   // the form of the arrays that it returns, and of those that it passes to callables
	Like     string // the parameter whose framework those arrays take, if Form is not set
	Array    bool   // slices of rows, of structs and of bytes become arrays
	Frame    bool   // slices of structs become tables
	Shaped   bool   // a framework relies on the results' shapes, so slices of rows and of bytes become arrays
	Optional bool   // a nil slice or map becomes None
}

// NamesForm reports whether a directive has chosen the form of the arrays.
func (r Returns) NamesForm() bool { return r.Form != NoForm || r.Like != "" }

// KeepsClasses reports whether a named slice or array is returned as an instance of its class. A framework's array
// cannot be one.
func (r Returns) KeepsClasses() bool {
	return !r.NamesForm() || r.Form == TensorForm || r.Form == ListForm
}

// A Result is the shape that a directive gives to one of a function's results. A last error has no Result.
type Result struct {
	// Shape is written like that of a [Constraint], but a name may also be that of an integer parameter.
	// ["*x"] is the whole shape of the parameter x. It is nil for a result that is no tensor.
	Shape []string

	// Flat reports that Go returns a slice, which Python gets in that shape.
	Flat bool
}
