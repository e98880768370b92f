package pycall

// These serve Python's GoIterator.
func init() {
	self := PlainParam("self")
	Register(
		Builtin(":next", "next()", func(c Conv) { iterators.Arg(c.Call, 0).next(c) }, self),
		Builtin(":close", "close()", func(c Conv) { iterators.Arg(c.Call, 0).close(c) }, self),
		Builtin(":restart", "iter()", restart, self),
		Builtin(":poll", "anext()", pollIterator, self),
		Builtin(":prepare", "anext()", whenPrepared, self, pythonParam("wake")),
	)
	atExit(stopAll)
}
