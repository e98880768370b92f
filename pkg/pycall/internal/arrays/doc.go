// Package arrays moves numbers between Python's arrays or lists and Go's memory, for the codecs in the packages above
// it. It lends Go an argument's memory where that is safe. Otherwise it packs a copy, and writes Go's changes back when
// the call ends.
//
// Memory is packed if its elements are in row-major order with no gaps. An argument is reassigned if the function
// points it at other memory. A form is the Python type in which an array is given, such as NumPy's or a list.
//
// All of its state belongs to one call, through [pycall.StateOf]: the copies that were made, the reassigned arguments,
// and the stream of each device.
package arrays
