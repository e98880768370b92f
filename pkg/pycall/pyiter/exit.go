package pyiter

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
)

// exitWait bounds how long the interpreter's exit waits for what stopped sequences have deferred.
const exitWait = 10 * time.Second

// producing has the iterators whose goroutines are running.
var producing = struct {
	sync.Mutex
	iterators map[*iterator]bool
}{iterators: map[*iterator]bool{}}

// noteProducing adds the iterator to that set, or removes it.
func (it *iterator) noteProducing(is bool) {
	producing.Lock()
	defer producing.Unlock()
	if is {
		producing.iterators[it] = true
	} else {
		delete(producing.iterators, it)
	}
}

// stopAll stops every sequence, as the interpreter exits.
func stopAll(c *pycall.Call) {
	producing.Lock()
	running := slices.Collect(maps.Keys(producing.iterators))
	producing.Unlock()
	var stopping sync.WaitGroup
	for _, it := range running {
		stopping.Go(it.stopForExit)
	}
	stopped := make(chan struct{})
	go func() {
		stopping.Wait()
		close(stopped)
	}()
	_, _ = pycall.Await(c, stopped) // Ctrl-C only cuts the wait short
}

// stopForExit waits longer than stop does, but only for a sequence that has begun to unwind. One that is stuck in a
// step may never end.
func (it *iterator) stopForExit() {
	it.cutShort.Store(!it.isStopped())
	it.stop()
	if it.unwinding.Load() {
		select {
		case <-it.done:
		case <-time.After(exitWait):
		}
	}
}
