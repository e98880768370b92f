// Package pyufunc runs a function of numbers over arrays, as a NumPy ufunc does. Such a call is an array call, and its
// operands are its arguments and its results.
//
// broadcast.go lines the operands up by NumPy's rules, and loop.go runs the function over them, one row at a time.
// driver.go makes loops a part of a call, with its signals and its failures. Package pycolumn drives its loops that way
// too. The only state that the package owns is the tick, which tells running loops when to look for signals (tick.go).
package pyufunc
