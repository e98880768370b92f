// Package wire is the boundary between Go and the C that reads and makes Python's objects. All the cgo of a call is
// here.
//
// A [Frame] is one call, or one callback. Its arena is C's memory that lasts until the frame ends, and holds every
// [Value]: one Python object, as C has read it or is to make it. A [Hook] is a function of the runtime package, which
// Go calls when only its own types tell how to read an argument.
//
// The package's state is C's, in state.h, so that the Go runtime of a forked child can take it over.
package wire
