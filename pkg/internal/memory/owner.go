package memory

import (
	"sync"
	"unsafe"
)

// IsGos reports whether p points into Go's heap or into a package variable. Other memory, such as a mapped file or C's,
// may be freed while a pointer to it is still held.
func IsGos(p unsafe.Pointer) bool { return IsThisRuntimes(p) || isInherited(uintptr(p)) }

// IsThisRuntimes is IsGos without the memory that was inherited through a fork.
func IsThisRuntimes(p unsafe.Pointer) bool {
	if base, _, _ := findObject(uintptr(p), 0, 0); base != 0 {
		return true
	}
	for _, section := range &sections {
		if section.start <= uintptr(p) && uintptr(p) < section.end {
			return true
		}
	}
	return false
}

// PageSize is a unit of Go's heap: a page of this size is either wholly in the heap or wholly outside it.
const PageSize = 4096

var inherited sync.Map // by the number of each page

// Inherit makes part of the heap of a forked process's parent count as Go's. Nothing ever frees that.
func Inherit(start, size uintptr) {
	for page := start / PageSize; page*PageSize < start+size; page++ {
		inherited.Store(page, true)
	}
}

func isInherited(address uintptr) bool {
	_, found := inherited.Load(address / PageSize)
	return found
}

// The runtime keeps this one open to linkname, with its signature: see go.dev/issue/67401.
//
//go:linkname findObject runtime.findObject
func findObject(p, refBase, refOff uintptr) (base uintptr, span unsafe.Pointer, index uintptr)

// sections holds the address ranges in which the linker puts package variables. owner.s fills it in.
var sections [4]struct{ start, end uintptr }
