package goroutines

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

// A panic can skip the waits in this file.

func overlap(x []float64, meanwhile func()) {
	var wg sync.WaitGroup
	wg.Go(func() { sum(x) })
	meanwhile()
	wg.Wait()
}

func fail() { panic("failed") }

func rescue() { recover() }

func PanicReachesPython(x []float64) { overlap(x, fail) }

// want x:kept
func Recovers(x []float64, i int) (v float64) {
	defer func() { recover() }()
	var wg sync.WaitGroup
	wg.Go(func() { sum(x) })
	v = x[i]
	wg.Wait()
	return v
}

// want x:kept
func CallerRecovers(x []float64) {
	defer rescue()
	PanicReachesPython(x)
}

type Guard struct {
	cleanup func(int)
	closer  interface{ release() }
}

func (*Guard) release() { recover() }

var cleanups = []func(int){func(int) { recover() }}

// want x:kept,written
func (g *Guard) FieldRecovers(x []float64) {
	defer g.cleanup(0)
	overlap(x, fail)
}

// want x:kept,written
func (g *Guard) InterfaceRecovers(x []float64) {
	defer g.closer.release()
	overlap(x, fail)
}

// want x:kept
func RangeBodyRecovers(x []float64) {
	for range func(yield func() bool) { yield() } {
		defer rescue()
	}
	overlap(x, fail)
}

// want x:kept
func GoroutineRecovers(x []float64) {
	var wg sync.WaitGroup
	wg.Go(func() {
		defer rescue()
		overlap(x, fail)
	})
	wg.Wait()
}

// want x:kept
func GoroutineExits(x []float64) {
	var wg sync.WaitGroup
	wg.Go(func() { overlap(x, runtime.Goexit) })
	wg.Wait()
}

type noisy []float64

func (n noisy) String() string {
	overlap(n, fail)
	return ""
}

// want x:kept
func FormatRecovers(x []float64) string { return fmt.Sprint(noisy(x)) }

func carefulWait(wg *sync.WaitGroup) {
	defer rescue()
	fail()
	wg.Wait()
}

// want x:kept
func HelperRecoversBeforeWait(x []float64) {
	var wg sync.WaitGroup
	wg.Go(func() { sum(x) })
	carefulWait(&wg)
}

// want x:kept
func WaitDeferredTooLate(x []float64) {
	defer rescue()
	var wg sync.WaitGroup
	wg.Go(func() { sum(x) })
	fail()
	defer wg.Wait()
}

// want x:kept
func PanicInsideDeferredWait(x []float64) {
	defer rescue()
	var wg sync.WaitGroup
	defer func() { fail(); wg.Wait() }()
	wg.Go(func() { sum(x) })
}

func RecoversAndDefersWait(x []float64) (err error) {
	var wg sync.WaitGroup
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("recovered: %v", r)
		}
		wg.Wait()
	}()
	wg.Go(func() { sum(x) })
	fail()
	return nil
}

func RecoversAndDefersErrGroup(x []float64) {
	defer rescue()
	var g errgroup.Group
	defer g.Wait()
	g.Go(func() error { sum(x); return nil })
	fail()
}

func WorkersRecover(x []float64) {
	parallel(2, func(int) {
		defer rescue()
		sum(x)
	})
}

func NestedGroups(x []float64) { parallel(2, func(int) { overlap(x, fail) }) }

func DefersCancel(ctx context.Context, x []float64) {
	_, cancel := context.WithCancel(ctx)
	defer cancel()
	overlap(x, fail)
}

// want x:kept
func CloserExits(x []float64) {
	var wg sync.WaitGroup
	done := make(chan int)
	wg.Go(func() { sum(x) })
	go func() {
		defer close(done)
		if len(x) > 1 {
			runtime.Goexit()
		}
		wg.Wait()
	}()
	<-done
}
