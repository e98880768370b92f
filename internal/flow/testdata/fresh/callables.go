package fresh

import (
	"iter"
	"sort"
	"sync"
	"time"
)

// A Watcher stores a callable.
type Watcher struct{ notify func(int) }

var hook func(int)

// want f:kept,fresh
func (w *Watcher) Watch(f func(int)) { w.notify = f }

// want f:kept,fresh
func SetHook(f func(int)) { hook = func(n int) { f(n + 1) } }

// want f:r0,fresh
func NewWatcher(f func(int)) *Watcher { return &Watcher{f} }

// want f:kept,fresh
func CallLater(f func(int)) { go f(1) }

// want f:kept,fresh
func CallOnTimer(f func()) { time.AfterFunc(time.Second, f) }

// want f:r0,fresh fresh
func CallWhileYielding(f func() int) iter.Seq[int] {
	return func(yield func(int) bool) { yield(f()) }
}

// want f:fresh
func CallAndWait(f func(int)) {
	var wg sync.WaitGroup
	wg.Go(func() { f(1) })
	wg.Wait()
}

// want f:fresh
func CallThroughLibrary(f func(int) bool) int { return sort.Search(9, f) }
