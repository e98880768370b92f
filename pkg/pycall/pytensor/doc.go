// Package pytensor has the codecs for Go types that are arrays to Python: slices and fixed arrays of numbers, views,
// tensors, and the types that an [Adapter] or a [Conversion] describes. It also checks the shapes and devices that
// directives ask for, picks the instance of a generic function, and serves the methods of Python's Tensor.
//
// An extent is the length of one axis. An out-parameter is an empty argument that the function sizes, and that Python
// gets as a result. The only state is each call's list of those.
package pytensor
