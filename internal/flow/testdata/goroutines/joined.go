// Package goroutines uses its arguments in goroutines. Those in this file are waited for.
package goroutines

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

func sum(x []float64) (s float64) {
	for _, v := range x {
		s += v
	}
	return s
}

// want x:written
func WaitGroup(x []float64) {
	var wg sync.WaitGroup
	for i := range x {
		wg.Add(1)
		go func() {
			defer wg.Done()
			x[i] *= 2
		}()
	}
	wg.Wait()
}

func WaitGroupGo(x []float64) {
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() { sum(x) })
	}
	wg.Wait()
}

func part(x []float64, wg *sync.WaitGroup) {
	sum(x)
	wg.Done()
}

func DeferredWait(x []float64, stop bool) {
	wg := new(sync.WaitGroup)
	defer wg.Wait()
	wg.Add(1)
	go part(x, wg)
	if stop {
		return
	}
	sum(x)
}

func Semaphore(x []float64) {
	var wg sync.WaitGroup
	slots := make(chan struct{}, 2)
	for range x {
		wg.Add(1)
		slots <- struct{}{}
		go func() {
			defer func() { <-slots; wg.Done() }()
			sum(x)
		}()
	}
	wg.Wait()
}

func parallel(n int, body func(i int)) {
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { body(i) })
	}
	wg.Wait()
}

// want dst:written
func ParallelFor(dst, src []float64) { parallel(len(src), func(i int) { dst[i] = src[i] }) }

func ErrGroup(ctx context.Context, x []float64) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(2)
	for range 4 {
		g.Go(func() error { sum(x); return ctx.Err() })
	}
	return g.Wait()
}

func Result(x []float64) float64 {
	result := make(chan float64)
	go func() { result <- sum(x) }()
	return <-result
}

func Closed(x []float64) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		sum(x)
	}()
	<-done
}

func TwoResults(x []float64) float64 {
	results := make(chan float64)
	go func() { results <- sum(x[:1]) }()
	go func() { results <- sum(x[1:]) }()
	return <-results + <-results
}

func CountedResults(x []float64, n int) (s float64) {
	results := make(chan float64)
	for i := 0; i < n; i++ {
		go func() { results <- sum(x[i:]) }()
	}
	for range n {
		s += <-results
	}
	return s
}

func ResultPerRow(rows [][]float64) (s float64) {
	results := make(chan float64)
	for _, row := range rows {
		go func() { results <- sum(row) }()
	}
	for i := 0; i < len(rows); i++ {
		s += <-results
	}
	return s
}

func CountedStarts(x []float64) (s float64) {
	results, started := make(chan float64), 0
	for i := 0; i < len(x); i += 100 {
		started++
		go func() { results <- sum(x[i:]) }()
	}
	for ; started > 0; started-- {
		s += <-results
	}
	return s
}

func Pool(rows [][]float64) {
	var wg sync.WaitGroup
	jobs := make(chan []float64)
	for range 4 {
		wg.Go(func() {
			for row := range jobs {
				sum(row)
			}
		})
	}
	for _, row := range rows {
		jobs <- row
	}
	close(jobs)
	wg.Wait()
}

func worker(jobs <-chan []float64, results chan<- float64) {
	for row := range jobs {
		results <- sum(row)
	}
}

func PoolWithCountedResults(rows [][]float64) (s float64) {
	jobs, results := make(chan []float64, len(rows)), make(chan float64)
	for range 4 {
		go worker(jobs, results)
	}
	for _, row := range rows {
		jobs <- row
	}
	close(jobs)
	for range rows {
		s += <-results
	}
	return s
}

func PoolWithCloser(rows [][]float64) (s float64) {
	var wg sync.WaitGroup
	jobs, results := make(chan []float64), make(chan []float64)
	for range 4 {
		wg.Go(func() {
			for row := range jobs {
				results <- row[:1]
			}
		})
	}
	go func() {
		defer close(jobs)
		for _, row := range rows {
			jobs <- row
		}
	}()
	go func() { wg.Wait(); close(results) }()
	for r := range results {
		s += r[0]
	}
	return s
}

func generate(x []float64) <-chan float64 {
	out := make(chan float64)
	go func() {
		for _, v := range x {
			out <- v
		}
		close(out)
	}()
	return out
}

func square(in <-chan float64) <-chan float64 {
	out := make(chan float64)
	go func() {
		defer close(out)
		for v := range in {
			out <- v * v
		}
	}()
	return out
}

func Pipeline(x []float64) (s float64) {
	for v := range square(generate(x)) {
		s += v
	}
	return s
}

type crew struct {
	wg   sync.WaitGroup
	jobs chan func()
}

func newCrew() *crew {
	c := &crew{jobs: make(chan func())}
	go func() {
		for job := range c.jobs {
			job()
			c.wg.Done()
		}
	}()
	return c
}

func (c *crew) submit(job func()) {
	c.wg.Add(1)
	c.jobs <- job
}

func (c *crew) wait() { c.wg.Wait() }

// want x:written
func Crew(x []float64) {
	c := newCrew()
	c.submit(func() { x[0] = 1 })
	c.wait()
}

func DivideAndConquer(x []float64) float64 {
	if len(x) < 2 {
		return sum(x)
	}
	left := make(chan float64)
	go func() { left <- DivideAndConquer(x[:len(x)/2]) }()
	return DivideAndConquer(x[len(x)/2:]) + <-left
}

func split(x []float64, wg *sync.WaitGroup) {
	defer wg.Done()
	if sum(x) > 1 {
		wg.Add(2)
		go split(x[:1], wg)
		go split(x[1:], wg)
	}
}

func SharedGroup(x []float64) {
	var wg sync.WaitGroup
	wg.Add(1)
	go split(x, &wg)
	wg.Wait()
}

func OnlyNumbersLeave(x []float64) { go println(sum(x)) }

type Batch struct{ wg sync.WaitGroup }

func (b *Batch) GroupInReceiver(x []float64) {
	b.wg.Add(1)
	go func() {
		defer b.wg.Done()
		sum(x)
	}()
	b.wg.Wait()
}

func ChannelPerRow(rows [][]float64) (s float64) {
	results := make([]chan float64, len(rows))
	for i, row := range rows {
		results[i] = make(chan float64)
		go func() { results[i] <- sum(row) }()
	}
	for i := range rows {
		s += <-results[i]
	}
	return s
}

func GroupPerRound(x []float64) {
	for range 3 {
		var wg sync.WaitGroup
		wg.Go(func() { sum(x) })
		wg.Wait()
	}
}

type Report struct {
	mu   sync.Mutex
	sums []float64
}

func FillsResult(x []float64) *Report {
	report := new(Report)
	var wg sync.WaitGroup
	for range 2 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			report.mu.Lock()
			defer report.mu.Unlock()
			report.sums = append(report.sums, sum(x))
		}()
	}
	wg.Wait()
	return report
}

func WithProgress(x []float64, tick <-chan int) {
	done := make(chan struct{})
	go func() { sum(x); close(done) }()
	for {
		select {
		case <-done:
			return
		case <-tick:
		}
	}
}

func DrainedInSelect(x []float64, tick <-chan int) {
	for values := generate(x); ; {
		select {
		case _, ok := <-values:
			if !ok {
				return
			}
		case <-tick:
		}
	}
}

func OnePerCPU(x []float64) {
	done := make(chan struct{})
	for range runtime.NumCPU() {
		go func() {
			defer func() { done <- struct{}{} }()
			sum(x)
		}()
	}
	for range runtime.NumCPU() {
		<-done
	}
}
