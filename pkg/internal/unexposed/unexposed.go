// Package unexposed does two things that Go's runtime can do but does not offer. Both need internal/runtimepatch.
package unexposed

import (
	"reflect"
	"runtime"
	"unsafe"
)

//go:linkname hooks runtime.dlpackgoUnexposed
var hooks struct {
	probe func(*probe)
	unite func(parts []unsafe.Pointer) unsafe.Pointer
}

// A probe asks the collector to mark in two rounds.
type probe struct {
	hidden, targets []uintptr
	reached         []bool
	_               uint32 // the last collection that has answered
}

// Reached reports for each target whether Go can reach it without going through the hidden objects. hide must drop the
// pointers to the hidden objects, and restore must put them back. The collector marks those objects after all the
// others, so nothing is freed. Only one goroutine may call Reached at a time.
func Reached(targets, hidden []uintptr, hide, restore func()) []bool {
	p := &probe{hidden: hidden, targets: targets, reached: make([]bool, len(targets))}
	hooks.probe(p)
	hide()
	runtime.GC()
	restore()
	hooks.probe(nil)
	return p.reached
}

// A Union is a struct type that has the methods of several, which must all be laid out alike. It is never freed.
type Union struct{ t unsafe.Pointer }

type words struct{ t, data unsafe.Pointer } // of an interface

// Unite returns the union of some named types. Of methods with one name, it has the first.
func Unite(parts ...reflect.Type) Union {
	var all []unsafe.Pointer
	for _, part := range parts {
		all = append(all, (*words)(unsafe.Pointer(&part)).data)
	}
	return Union{hooks.unite(all)}
}

// Convert returns a value of the first part's type as one of the union.
func (u Union) Convert(x any) any {
	(*words)(unsafe.Pointer(&x)).t = u.t
	return x
}
