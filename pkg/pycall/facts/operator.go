package facts

// An Operator is what a framework has to know of a function before it runs.
type Operator struct {
	// Types has a line for each instance: a word for each parameter, ">", and a word for each result. A word is "number",
	// "tensor" or "written", with ":" and its dtype if that is fixed; or "str" or "other".
	Types    []string
	Backward string // the Key of the function that gives its gradients, or ""
	New      bool   // each result is memory that nothing else refers to
}
