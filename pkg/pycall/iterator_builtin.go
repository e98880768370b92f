package pycall

// These serve Python's GoIterator.
func init() {
	self := plainParam("self")
	Register(
		builtin(":next", "next()", func(c Conv) { iterators.Arg(c.Call, 0).next(c) }, self),
		builtin(":close", "close()", func(c Conv) { iterators.Arg(c.Call, 0).close(c) }, self),
		builtin(":restart", "iter()", restart, self),
		builtin(":poll", "anext()", pollIterator, self),
		builtin(":prepare", "anext()", whenPrepared, self, pythonParam("wake")),
	)
	atExit(stopAll)
}
