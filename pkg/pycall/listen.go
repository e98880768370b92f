package pycall

import (
	"sync"
	"unsafe"
)

// A callable that Go has kept may raise on any goroutine, long after the call that it was passed to. The
// call to tell is the one that started that goroutine, so while Go keeps callables, each call listens under
// its label.
var listeners struct {
	sync.Mutex
	byLabel map[unsafe.Pointer]*raised
}

func (r *raised) listen(label unsafe.Pointer) {
	listeners.Lock()
	defer listeners.Unlock()
	if listeners.byLabel == nil {
		listeners.byLabel = map[unsafe.Pointer]*raised{}
	}
	r.label, listeners.byLabel[label] = label, r
}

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
			heard = !r.outlivesCall.Load() && r.insist(failure) || heard
		}
	}
	listeners.Unlock()
	if python := pythonErrorIn(failure); !heard && python != nil {
		reportUnraisable(python.Exception())
	}
}
