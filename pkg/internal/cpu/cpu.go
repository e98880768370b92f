// Package cpu tells which of amd64's optional instructions may be used. Asking x/sys/cpu would give package dlpack its
// only requirement.
package cpu
