// Package pyxla turns a custom call from XLA into an ordinary call of a Go function, without Python or the GIL.
//
// runtime/_ops/_jax_op.py writes the call's one attribute, which is its plan: "ARGUMENTS RESULTS KEY". That is a code
// of one character for each input, a code for each result, and the key of the function. XLA's outputs are the results,
// and then one for each tensor that the function writes.
//
// The package owns the table of the Go objects that compiled programs refer to by name (objects.go).
package pyxla
