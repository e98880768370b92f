// Package pyview has the built-ins behind live views. A view is a Python sequence, mapping or set that reads and
// changes a Go slice, array or map in place.
//
// Each operation is one call, so another thread sees all of a change or none of it. Python may hold objects for a
// container's elements, which are called parts (see package handles). An operation carries a part along when its
// element moves, and evicts it, which gives it a copy of its own, when its element is removed or overwritten.
//
// The package owns no state.
package pyview
