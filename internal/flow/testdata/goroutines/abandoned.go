package goroutines

import (
	"context"
	"errors"
	"sync"
	"time"
)

// want x:kept
func FireAndForget(x []float64) { go sum(x) }

// want x:kept,written
func WritesLater(x []float64) { go func() { x[0] = 1 }() }

// want x:kept
func NeverWaits(x []float64) {
	var wg sync.WaitGroup
	wg.Go(func() { sum(x) })
}

// want x:kept
func WrongGroup(x []float64) {
	var a, b sync.WaitGroup
	a.Go(func() { sum(x) })
	b.Wait()
}

// want x:kept
func (b *Batch) WrongGroupInParameter(other *Batch, x []float64) {
	b.wg.Go(func() { sum(x) })
	other.wg.Wait()
}

// want x:kept
func WaitsFirst(x []float64) {
	var wg sync.WaitGroup
	wg.Wait()
	wg.Go(func() { sum(x) })
}

// want x:kept
func EarlyReturn(x []float64) error {
	var wg sync.WaitGroup
	for _, v := range x {
		if v < 0 {
			return errors.New("negative")
		}
		wg.Go(func() { sum(x) })
	}
	wg.Wait()
	return nil
}

// want x:kept
func EarlyPanic(x []float64) {
	var wg sync.WaitGroup
	wg.Go(func() { sum(x) })
	if x[0] < 0 {
		panic("negative")
	}
	wg.Wait()
}

// want x:kept
func DoneTooSoon(x []float64) {
	var wg sync.WaitGroup
	wg.Add(1)
	go func() {
		wg.Done()
		sum(x)
	}()
	wg.Wait()
}

// want x:kept
func DeferredAfterDone(x []float64) {
	var wg sync.WaitGroup
	wg.Add(1)
	go func() {
		defer sum(x)
		defer wg.Done()
	}()
	wg.Wait()
}

// want x:kept
func Cancellable(ctx context.Context, x []float64) float64 {
	result := make(chan float64, 1)
	go func() { result <- sum(x) }()
	select {
	case s := <-result:
		return s
	case <-ctx.Done():
		return 0
	}
}

// want x:kept
func WaitWithTimeout(x []float64) {
	var wg sync.WaitGroup
	done := make(chan struct{})
	wg.Go(func() { sum(x) })
	go func() { wg.Wait(); close(done) }()
	select {
	case <-done:
	case <-time.After(time.Second):
	}
}

// want x:kept
func FirstOfTwo(x []float64) float64 {
	results := make(chan float64, 2)
	go func() { results <- sum(x) }()
	go func() { results <- 0 }()
	return <-results
}

// want x:kept
func FirstOfMany(x []float64, n int) float64 {
	results := make(chan float64, n)
	for range n {
		go func() { results <- sum(x) }()
	}
	return <-results
}

// want x:kept
func SomeOfMany(x []float64, n, k int) {
	results := make(chan float64, n)
	for range n {
		go func() { results <- sum(x) }()
	}
	for range k {
		<-results
	}
}

// want x:kept
func FirstError(x []float64, n int) error {
	errs := make(chan error, n)
	for range n {
		go func() { sum(x); errs <- nil }()
	}
	for range n {
		if err := <-errs; err != nil {
			return err
		}
	}
	return nil
}

// want x:kept
func HeadOfStream(x []float64) float64 { return <-generate(x) }

// want x:kept
func BreaksOutOfStream(x []float64) {
	for v := range square(generate(x)) {
		if v > 1 {
			break
		}
	}
}

// want rows:kept
func SomeJobs(rows [][]float64) {
	jobs, results := make(chan []float64, len(rows)), make(chan float64, len(rows))
	go worker(jobs, results)
	for _, row := range rows {
		jobs <- row
	}
	for range 2 {
		<-results
	}
}

// want x:kept
func CrewNotAwaited(x []float64) { newCrew().submit(func() { sum(x) }) }

// want x:kept
func JobAfterWait(x []float64) {
	c := newCrew()
	c.wait()
	c.submit(func() { sum(x) })
}

// want x:kept
func Grandchild(x []float64) {
	var wg sync.WaitGroup
	wg.Go(func() { go sum(x) })
	wg.Wait()
}

func maybeWait(wg *sync.WaitGroup, wait bool) {
	if wait {
		wg.Wait()
	}
}

// want x:kept
func HelperMayNotWait(x []float64, wait bool) {
	var wg sync.WaitGroup
	wg.Go(func() { sum(x) })
	maybeWait(&wg, wait)
}

// want x:kept
func GroupPerTurn(x []float64) {
	var last *sync.WaitGroup
	for range 3 {
		last = new(sync.WaitGroup)
		last.Go(func() { sum(x) })
	}
	last.Wait()
}

// want x:kept
func Timer(x []float64) { time.AfterFunc(time.Second, func() { sum(x) }) }

var saved []float64

// want x:kept
func WaitedButStores(x []float64) {
	var wg sync.WaitGroup
	wg.Go(func() { saved = x })
	wg.Wait()
}

func restart(wg *sync.WaitGroup, x []float64) {
	wg.Wait()
	wg.Go(func() { sum(x) })
}

// want x:kept
func HelperWaitsFirst(x []float64) { restart(new(sync.WaitGroup), x) }

func (c *crew) waitThenSubmit(job func()) {
	c.wait()
	c.submit(job)
}

// want x:kept
func HelperSubmitsLast(x []float64) { newCrew().waitThenSubmit(func() { sum(x) }) }

func serve() chan []float64 {
	requests, ready := make(chan []float64), make(chan bool)
	go func() {
		ready <- true
		for {
			sum(<-requests)
		}
	}()
	<-ready
	return requests
}

// want x:kept
func ServerThatSaidReady(x []float64) { serve() <- x }

// want x:kept
func Polls(x []float64) {
	done := make(chan int)
	go func() { sum(x); done <- 1 }()
	select {
	case <-done:
	default:
	}
}

// want x:kept
func NestedStarts(x []float64, n int) {
	done := make(chan int)
	for range n {
		for range n {
			go func() { sum(x); done <- 1 }()
		}
	}
	for range n {
		<-done
	}
}

// want x:kept
func SkipsSome(x []float64, n int) {
	done := make(chan int, n)
	for range n {
		go func() { sum(x); done <- 1 }()
	}
	for i := range n {
		if i%2 == 0 {
			<-done
		}
	}
}

// want x:kept
func SignalFromElsewhere(x []float64) {
	done := make(chan int, 2)
	time.AfterFunc(time.Second, func() { done <- 0 })
	go func() { sum(x); done <- 1 }()
	<-done
}
