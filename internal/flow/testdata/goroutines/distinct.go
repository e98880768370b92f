package goroutines

import (
	"sync"

	"golang.org/x/sync/errgroup"
)

// These wait, but for another WaitGroup or channel than that of the goroutine, or too soon.

// want x:kept
func ArrayOfGroups(x []float64) {
	var wg [2]sync.WaitGroup
	wg[1].Go(func() { sum(x) })
	wg[0].Wait()
}

// want x:kept
func SliceOfErrGroups(x []float64) error {
	groups := make([]errgroup.Group, 2)
	groups[1].Go(func() error { sum(x); return nil })
	return groups[0].Wait()
}

// want x:kept
func BatchesFromPython(batches []Batch, x []float64) {
	batches[1].wg.Go(func() { sum(x) })
	batches[0].wg.Wait()
}

func startAndWait(a, b *sync.WaitGroup, x []float64) {
	a.Go(func() { sum(x) })
	b.Wait()
}

// want x:kept
func GroupsFromLoop(x []float64) {
	var groups []*sync.WaitGroup
	for range 2 {
		groups = append(groups, new(sync.WaitGroup))
	}
	startAndWait(groups[0], groups[1], x)
}

// want x:kept
func GroupOfPreviousTurn(x []float64) {
	var previous *sync.WaitGroup
	for range 2 {
		wg := new(sync.WaitGroup)
		if previous != nil {
			startAndWait(previous, wg, x)
		}
		previous = wg
	}
}

func made() *sync.WaitGroup    { return new(sync.WaitGroup) }
func ordered() *sync.WaitGroup { return made() }
func bought() *sync.WaitGroup  { return ordered() }

func pair() (a, b *sync.WaitGroup) { return bought(), bought() }

// want x:kept
func GroupsFromFarAway(x []float64) {
	a, b := pair()
	startAndWait(a, b, x)
}

func channels(n int) (all []chan int) {
	for range n {
		all = append(all, make(chan int))
	}
	return all
}

// want x:kept
func DrainsAnotherChannel(x []float64) {
	c := channels(2)
	go func() { sum(x); close(c[0]) }()
	go close(c[1])
	for range c[1] {
	}
}

func runOn(done chan int, x []float64) {
	go func() { sum(x); done <- 1 }()
	<-done
}

// want x:kept
func ChannelAlreadyFull(x []float64) {
	done := make(chan int, 2)
	done <- 0
	runOn(done, x)
}

// want x:kept
func OneResultTooMany(x []float64, n int) {
	done := make(chan int, n+1)
	done <- 0
	for range n {
		go func() { sum(x); done <- 1 }()
	}
	for range n {
		<-done
	}
}

// want x:kept
func DeferredStart(x []float64) {
	var wg sync.WaitGroup
	defer wg.Go(func() { sum(x) })
	wg.Wait()
}

// want x:kept
func AddsItself(x []float64) {
	var wg sync.WaitGroup
	go func() {
		wg.Add(1)
		defer wg.Done()
		sum(x)
	}()
	wg.Wait()
}

// want x:kept
func WorkersBeforeStarter(x []float64) {
	var starter, workers sync.WaitGroup
	starter.Go(func() { workers.Go(func() { sum(x) }) })
	workers.Wait()
	starter.Wait()
}

func StarterBeforeWorkers(x []float64) {
	var starter, workers sync.WaitGroup
	starter.Go(func() { workers.Go(func() { sum(x) }) })
	starter.Wait()
	workers.Wait()
}

// want x:kept
func CloserStartsFirst(x []float64) {
	var wg sync.WaitGroup
	done := make(chan int)
	go func() { wg.Wait(); close(done) }()
	wg.Go(func() { sum(x) })
	<-done
}

type stages struct {
	first, second sync.WaitGroup
	totals        [2]float64
}

func GroupsInFields(x []float64) {
	var s stages
	s.second.Go(func() { s.totals[1] = sum(x) })
	s.second.Wait()
}

func ErrGroupPerRound(x []float64) {
	for range 3 {
		g := new(errgroup.Group)
		g.Go(func() error { sum(x); return nil })
		g.Wait()
	}
}
