package pycall

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
)

// exitWait bounds how long the interpreter's exit waits for what stopped sequences have deferred.
const exitWait = 10 * time.Second

// producing has the iterators whose goroutines are running.
var producing = struct {
	sync.Mutex
	iterators map[*iterator]bool
}{iterators: map[*iterator]bool{}}

func (it *iterator) noteProducing(is bool) {
	producing.Lock()
	defer producing.Unlock()
	if is {
		producing.iterators[it] = true
	} else {
		delete(producing.iterators, it)
	}
}

// prepareExit is Go's last call while it can still call Python. It stops every sequence, and gives a list of the Python
// objects that Go holds, which _exit.py drops with the interpreter's own.
func prepareExit(c Conv) {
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
	_, _ = await(c.Call, stopped) // Ctrl-C only cuts the wait short

	kept.Lock()
	clear(kept.all) // whose references will be Python's
	kept.Unlock()
	references := capsule.Relinquish()
	items := c.frame.sequence(&c.frame.result, kindList, len(references))
	for i, reference := range references {
		c.giveObject(reference, &items[i])
	}
}

// stopForExit gives a sequence longer than stop does, if that has taken notice. One that is stuck in a step may never end.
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
