package pycall

// These serve the methods that all Go objects have in Python.
func init() {
	self := plainParam("self")
	inherit := builtin(":inherit", "a fork", inherit, pythonParam("self"))
	inherit.onlyHandles = true
	Register(inherit, builtin(":as error", "reading an error", errorOfClass, self, plainParam("class")))

	for _, fn := range []*Function{
		builtin(":identity", "==", identity, self),
		builtin(":hash", "hash()", hashOf, self),
		builtin(":implements", "isinstance()", implements, self, plainParam("interface")),
	} {
		fn.takesBroken = true
		Register(fn)
	}
}
