// Package interpreter embeds CPython in a test. The Makefile's LIBPYTHON has the flags that link it.
package interpreter

// #include "interpreter.h"
import "C"

import (
	"runtime"
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	_ "github.com/dlpackgo/dlpackgo/pkg/internal/core" // its C has the counters
)

var start = sync.OnceValue(func() bool {
	started := make(chan bool)
	go func() {
		runtime.LockOSThread() // Python's main thread must last
		started <- C.interpreter_start() != 0
		select {}
	}()
	return <-started
})

func run(t testing.TB, source string, mode C.int, x *capsule.Object) (*capsule.Object, error) {
	t.Helper()
	require.True(t, start(), "libpython is not linked: run `make quick` or `make test-go`")
	job := C.interpreter_job{source: C.CString(source), mode: mode}
	defer C.free(unsafe.Pointer(job.source))
	if x != nil {
		job.x = (*C.PyObject)(x.Pointer())
	}
	if err := capsule.Run(C.interpreter_run, unsafe.Pointer(&job)); err != nil {
		return nil, err
	}
	result := capsule.Steal(unsafe.Pointer(job.result))
	t.Cleanup(func() { result.Close() })
	return result, nil
}

// Exec runs statements in __main__, where sys and ctypes are imported.
func Exec(t testing.TB, statements string) {
	t.Helper()
	_, err := run(t, statements, C.Py_file_input, nil)
	require.NoError(t, err)
}

// Try evaluates an expression in __main__, in which x is the object given. The test's end closes the result.
func Try(t testing.TB, expression string, x *capsule.Object) (*capsule.Object, error) {
	t.Helper()
	return run(t, expression, C.Py_eval_input, x)
}

// Eval is Try for an expression that must not raise.
func Eval(t testing.TB, expression string, x *capsule.Object) *capsule.Object {
	t.Helper()
	result, err := Try(t, expression, x)
	require.NoError(t, err)
	return result
}

// Text returns the str of what Eval gives.
func Text(t testing.TB, expression string, x *capsule.Object) string {
	t.Helper()
	bytes := Eval(t, "str(("+expression+")).encode()", x)
	return C.GoString(C.PyBytes_AsString((*C.PyObject)(bytes.Pointer())))
}

// Stats are the counters of stats().
type Stats struct{ Imports, Exports, Copies int }

// Watch returns a function that gives how the counters have changed since.
func Watch(t testing.TB) func() Stats {
	Exec(t, "")
	read := func() Stats {
		return Stats{int(C.dlg_core.live_imports), int(C.dlg_core.live_exports), int(C.dlg_core.copies)}
	}
	before := read()
	return func() Stats {
		now := read()
		return Stats{now.Imports - before.Imports, now.Exports - before.Exports, now.Copies - before.Copies}
	}
}
