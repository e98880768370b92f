// Package columnar converts between Arrow's columns and rows of Go values. It knows nothing of calls.
//
// A [Type] describes the Go values of one column. A [Decoder] copies rows out of an Arrow array into Go's variables, so
// no Go value ever points into Arrow's memory. A [Builder] appends Go's variables to a new Arrow array. Both work on
// many rows at a time, so that their inner loops have no indirect calls.
//
// The only state that the package owns is the names of struct fields, and a cache of types (type.go).
package columnar
