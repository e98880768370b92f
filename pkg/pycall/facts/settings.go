package facts

// Settings says what a function does with package variables. A forked child starts with those at their initial
// values, so the runtime needs this to tell whether a call there depends on a change that the child has lost.
// Variables are listed by name.
type Settings struct {
	Reads   []string // the variables that it reads, among those that some function can change
	Changes []string // the variables that it changes
	Gives   []string // the variables that it returns, whole or in part, so that Python can change them

	Configures bool // its only purpose is to change those variables to suit its arguments
	Edits      bool // its only purpose is to change its receiver, which may be a variable or a part of one
	ReadsPart  bool // it gets a field as a part of its receiver, and the uses of that part are checked instead
	ReadsAny   bool // it could not be analysed, so it may read any variable
}
