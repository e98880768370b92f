// Package pycall is the call path, which generated code runs. It turns the values that C has collected into a
// function's arguments, runs the function under recover, and turns its results into values for C.
//
// The package owns the module's table of functions, and the state of each running call:
//
//   - A [Function] is what the build has found out about one Go function, together with its generated code.
//   - A [Call] is one crossing from Python into Go, or one callback the other way. dispatch.go has its life in order.
//   - A [Codec] converts one Go type, and a [Conv] is the context in which it converts one value.
//   - A phase is a moment in a call at which codecs can have a step run, such as a write-back. deferred.go lists them.
//
// The codecs themselves are in the packages that import this one, so that a wheel links only those that it uses.
//
// The API serves the generator of the same release, and is not meant for other callers.
package pycall
