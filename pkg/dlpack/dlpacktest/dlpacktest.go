// Package dlpacktest helps tests to find tensors that are leaked or used too late.
package dlpacktest

import (
	"runtime"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// NoLeaks fails the test if it ends with more foreign tensors or exports alive than there are now.
// Call it first, so that its check runs after the test's other cleanups. The counts are those of the
// whole process, so the test must not run in parallel with others that use tensors.
func NoLeaks(t testing.TB) {
	t.Helper()
	before := dlpack.Live()
	t.Cleanup(func() {
		t.Helper()
		after := dlpack.Live()
		if n := after.Foreign - before.Foreign; n > 0 {
			t.Errorf("leaked %d foreign tensor(s): a handle was not closed, or an export of one not deleted", n)
		}
		if n := after.Exports - before.Exports; n > 0 {
			t.Errorf("leaked %d export(s): the deleter never ran", n)
		}
	})
}

// Poison is the byte that a tensor from [Foreign] is filled with on release.
const Poison = 0xdb

// Foreign returns a copy of v that behaves like another library's tensor: it counts as foreign, and
// on release it is overwritten with [Poison], so that a slice kept too long shows. The test fails if
// it ends before that release. released reports whether it has happened.
func Foreign[T dlpack.Element](t testing.TB, v dlpack.View[T]) (tensor *dlpack.Tensor, released func() bool) {
	t.Helper()
	data := v.Clone().Data()
	dt := dlpack.DTypeOf[T]()
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*dt.ItemSize(0))

	// The memory may be exported, and nothing else pins what is said to be foreign.
	var pinner runtime.Pinner
	pinner.Pin(unsafe.SliceData(bytes))
	var done atomic.Bool
	layout := dlpack.Layout{DType: dt, Shape: v.Shape()}
	tensor, err := dlpack.Wrap(uintptr(unsafe.Pointer(unsafe.SliceData(bytes))), len(bytes), layout, func() {
		for i := range bytes {
			bytes[i] = Poison
		}
		done.Store(true)
	})
	t.Cleanup(func() {
		t.Helper()
		pinner.Unpin()
		if !done.Load() {
			t.Errorf("%v was never released", tensor)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return tensor, done.Load
}
