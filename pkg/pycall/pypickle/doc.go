// Package pypickle turns a Go struct into a state that Python can pickle, and back. It surveys the memory that the
// struct leads to (survey.go), saves that (save.go), and restores it (restore.go). The package owns the tables of the
// types that a state may name (names.go), and of the matrices that are saved as tensors (tensor.go).
//
// # The format
//
// The state of a struct, in version 2 of the format that runtime/_pickle.py describes, is (root, first, nodes, moves).
//
// A node is a map, or variables of one type that follow each other: whatever pointers and slices lead to. Nodes are
// numbered through all the structs of one pickle, so that those can share them, and a state has the ones that are new,
// from number first on. root refers to the struct itself. moves has a pair for each earlier node that turns out to lie
// inside a new one: its number, and a reference to where it lies.
//
//	a node of numbers; an array of them             (dtype, bytes)
//	any other node or array                         a list
//	the node of a map                               a list of keys, each followed by its value
//	a number, a bool or a string                    itself
//	a time                                          (seconds, nanoseconds, offset, abbreviation, location)
//	a dlpack view or tensor; a gonum matrix         (code, bits, lanes, flags, shape, a reference or bytes)
//	a type with MarshalBinary and UnmarshalBinary   its bytes
//	a struct                                        a dict by Go's field names
//	an interface                                    (Go's name of the type, its value)
//	a pointer, a slice or a map                     a reference; [] for an empty slice
//
// None is the zero value of any of them. A reference is (node, index, count). One that leads inside a variable goes on
// with Go's name of the node's type, and a list of field names and array indexes. A tensor that is not row-major in
// what it refers to goes on with its strides, and the index of its first element.
//
// In version 1 the state is a list of nodes, each of one variable, of which the struct is the first. A pointer is the
// number of its node, slices and maps stand where their references would, and a time or a matrix is its MarshalBinary.
package pypickle
