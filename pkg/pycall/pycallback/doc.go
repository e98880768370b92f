// Package pycallback lets Go call Python. It makes a Go func of a callable (callback.go), an interface of an object
// with methods (proxy.go), and a reader or a writer of a file (file.go).
//
// Go either borrows a callable for the length of one call, or keeps it. An invocation is one call of a callable
// (invoke.go), and raise.go tells Go of its exception.
//
// The package owns the set of callables that Go keeps, in which Python searches for cycles (kept.go), the proxies of
// the objects that Go keeps, and a pool of spare invocations.
package pycallback
