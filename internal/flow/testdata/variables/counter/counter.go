// Package counter holds state in another package of the same module.
package counter

var n int

func Next() int {
	n++
	return n
}
