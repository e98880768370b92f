package facts

// A Function is a bound function, method, constructor or accessor.
type Function struct {
	Key      string // the name by which Python looks it up
	Label    string // its name in messages, such as "Index.search()"
	Variadic bool   // its last parameter takes the remaining arguments

	Role
	Brevity
	Sharing
	Yields
	Broadcasting

	Returns  Returns
	Settings Settings
	Results  []Result // the shapes of its results, or nil if no directive gives them
}

// A Role marks the functions that the runtime treats specially. It is zero for an ordinary function or method.
type Role struct {
	// IsAccessor reports that it gets or sets a field or a variable. Go still has what it returns, so the memory
	// of a tensor among that is never given away.
	IsAccessor bool

	// IsDirectAccess reports that it is an accessor, or an operation on a view of a Go container. It touches the
	// data itself, and so takes none of the locks that the package's own methods would.
	IsDirectAccess bool

	// IsConstructor reports that it makes the zero struct which an object's __init__ then fills.
	IsConstructor bool

	// IsOperator reports that it takes or gives tensors, so that XLA may call it.
	IsOperator bool

	// Closes reports that it is a Close method.
	Closes bool

	// Field is the field that it gets, if C can load that without calling Go. Otherwise it is nil.
	Field *Field
}

// A Field is a real number or a bool, of a type that has no class, which a struct declares itself.
type Field struct {
	Class int    // the number of the struct's class
	Name  string // the field's name in Go
}

// Brevity says which calls of a function are short, and so keep the GIL. It is zero if none is known to be.
type Brevity struct {
	// ShortUpTo is the most elements, items or bytes that each argument of a short call has. It also limits the
	// magnitude of each integer that is a Count.
	ShortUpTo int

	// ConvertsNoObjects reports that converting its arguments and results reads nothing inside a Go object. Those
	// then need their locks only while the function itself runs.
	ConvertsNoObjects bool
}

// Yields describes the values that come from an iterator which the function returns.
type Yields struct {
	// FreshYields reports that Go allocates each array that it yields and never uses it again, so it needs no copy.
	FreshYields bool

	// Reuse is what Go goes on changing inside the structs that it yields.
	Reuse Reuse

	// RunsAhead reports that nobody could tell if the sequence took some steps before they were asked for.
	RunsAhead bool
}

// Broadcasting says whether a function of numbers can be applied to every element of some tensors.
type Broadcasting struct {
	// Elementwise reports that its parameters and results are numbers, so that it also takes tensors for them.
	Elementwise bool

	// Parallel reports that dlpackgo:parallel lets a loop over elements, or over the rows of columns, run on all cores.
	Parallel bool
}
