package pyiter

import "github.com/dlpackgo/dlpackgo/pkg/pycall"

// These built-ins are the methods of Python's GoIterator.
func init() {
	self := pycall.PlainParam("self")
	pycall.Register(
		pycall.Builtin(":next", "next()", func(c pycall.Conv) { iterators.Arg(c.Call, 0).next(c) }, self),
		pycall.Builtin(":close", "close()", func(c pycall.Conv) { iterators.Arg(c.Call, 0).close(c) }, self),
		pycall.Builtin(":restart", "iter()", restart, self),
		pycall.Builtin(":poll", "anext()", pollIterator, self),
		pycall.Builtin(":prepare", "anext()", whenPrepared, self, pycall.PythonParam("wake")),
	)
	pycall.AtExit(stopAll)
}
