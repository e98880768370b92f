// Package goroutine answers three questions about a goroutine that the user's code has brought to us, with no
// argument to say where from: what it is inside, whose work it does, and whether it has outlived a call.
package goroutine

import (
	"context"
	"reflect"
	"runtime"
	"runtime/pprof"
	"slices"
	"unsafe"
)

// Inside reports whether a function, which is never inlined, is on this goroutine's stack.
func Inside(function any) bool {
	entry := codeOf(function).Entry()
	// It is usually near the top, and callbacks may nest very deep.
	for size := 64; ; size *= 4 {
		callers := make([]uintptr, size)
		callers = callers[:runtime.Callers(1, callers)]
		found := slices.ContainsFunc(callers, func(pc uintptr) bool {
			code := runtime.FuncForPC(pc - 1)
			return code != nil && code.Entry() == entry
		})
		if found || len(callers) < size {
			return found
		}
	}
}

func codeOf(function any) *runtime.Func {
	return runtime.FuncForPC(reflect.ValueOf(function).Pointer())
}

// A Mark passes from a goroutine to those that it starts. It is the address of its profiler labels, which are all
// that Go lets one inherit. The user's code may replace them, so nothing that must be certain rests on a Mark.
type Mark unsafe.Pointer

// NewMark gives this goroutine a Mark that no other has, and returns it.
func NewMark() Mark {
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("caller", "python")))
	return CurrentMark()
}

// CurrentMark returns this goroutine's Mark. The runtime promises to keep this name and the next linkable.
//
//go:linkname CurrentMark runtime/pprof.runtime_getProfLabel
func CurrentMark() Mark

// SetMark replaces it.
//
//go:linkname SetMark runtime/pprof.runtime_setProfLabel
func SetMark(Mark)
