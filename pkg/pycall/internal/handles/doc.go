// Package handles owns the table of the Go values that Python has.
//
// Python refers to a value by a [Handle], and Go looks that up to get an [Object]. A [Part] is an object for a
// variable inside something else, such as a field or an element. Its link says how it belongs to its parent. If
// the variable has no address in Go, as a map's entry has none, the part works on a copy, which is called a mirror.
//
// One mutex, the table's lock, guards the slots and the indexes by which parts are found.
package handles
