package pycall

import (
	"context"
	"runtime/pprof"
	"sync"
	"unsafe"
)

// A callable that Go has kept may raise on any goroutine, long after the call that it was passed to. The
// call to tell is the one that started that goroutine, and the only thing that a goroutine inherits is its
// profiler labels. So while Go keeps callables, each call runs under labels of its own.
var listeners struct {
	sync.Mutex
	byLabel map[unsafe.Pointer]*raised
}

// goroutineLabel identifies the current labels. The runtime promises to keep this name linkable.
//
//go:linkname goroutineLabel runtime/pprof.runtime_getProfLabel
func goroutineLabel() unsafe.Pointer

// listen returns the function that gives the goroutine back its labels.
func (r *raised) listen() (restore func()) {
	outer := goroutineLabel()
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("caller", "python")))
	r.label = goroutineLabel()
	listeners.Lock()
	defer listeners.Unlock()
	if listeners.byLabel == nil {
		listeners.byLabel = map[unsafe.Pointer]*raised{}
	}
	listeners.byLabel[r.label] = r
	return func() { setGoroutineLabel(outer) }
}

//go:linkname setGoroutineLabel runtime/pprof.runtime_setProfLabel
func setGoroutineLabel(unsafe.Pointer)

func (r *raised) stopListening() {
	if r.label != nil {
		listeners.Lock()
		defer listeners.Unlock()
		delete(listeners.byLabel, r.label)
	}
}

// tellListeners fails the call that started this goroutine. If that is over, the goroutine may be a worker
// for any running call, so all of them fail rather than go on with zero values.
func tellListeners(failure error) {
	listeners.Lock()
	heard := false
	if r := listeners.byLabel[goroutineLabel()]; r != nil {
		heard = r.insist(failure)
	} else {
		for _, r := range listeners.byLabel {
			heard = r.insist(failure) || heard
		}
	}
	listeners.Unlock()
	if python := pythonErrorIn(failure); !heard && python != nil {
		reportUnraisable(python.Exception())
		python.Exception().Close()
	}
}
