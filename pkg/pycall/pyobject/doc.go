// Package pyobject has the codecs for what Python knows by a class: structs, interfaces, pointers, errors, enums, live
// containers, and whatever an any holds.
//
// An object is a handle on a Go value. A named value is a Python number, str, container or tensor whose class says
// which Go type it is. A part is an object for a variable inside something else, and a live container is a part that is
// a slice, an array or a map. Python has that as a view. A value is held if Go goes on using its variable, as it does a
// field.
//
// The package owns the tables of classes, of the codecs that serve inside an any, and of foreign libraries. Generated
// code fills them during package initialisation, and they never change afterwards. It also owns the table of the memory
// that a forked child has taken from its parent.
package pyobject
