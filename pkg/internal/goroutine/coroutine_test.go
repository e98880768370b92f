//go:build patched

package goroutine

import (
	"iter"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// onItsThread runs a function as C's calls do, on a goroutine that is locked to its thread.
func onItsThread(run func()) {
	var done sync.WaitGroup
	done.Go(func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		run()
	})
	done.Wait()
}

// A stepper counts in a coroutine, which hands each number over as an iterator does.
type stepper struct {
	*Coroutine
	count   int
	handed  chan struct{}
	isEnded atomic.Bool
}

func newStepper(before func(step int)) *stepper {
	s := &stepper{handed: make(chan struct{}, 1)}
	s.Coroutine = NewCoroutine(func() {
		defer close(s.handed)
		call := new(testCall)
		call.Call = call
		Current().Assume(Role{Crew: &call.Crew, Leads: true})
		for !s.isEnded.Load() {
			before(s.count)
			s.count++
			if !s.Yield() {
				s.handed <- struct{}{}
				s.Pause()
			}
		}
	})
	return s
}

func (s *stepper) next() (count int, hasYielded bool) {
	hasYielded = s.Resume()
	if !hasYielded {
		<-s.handed
	}
	return s.count, hasYielded
}

func (s *stepper) end() {
	s.isEnded.Store(true)
	s.Wake()
	<-s.handed
}

func TestAnyThreadMayResumeACoroutine(t *testing.T) {
	s := newStepper(func(int) {})
	defer s.end()
	yields := 0
	for want := 1; want <= 200; want++ {
		step := func() {
			count, hasYielded := s.next()
			assert.Equal(t, want, count)
			if hasYielded {
				yields++
			}
		}
		if want%3 == 0 {
			step()
		} else {
			onItsThread(step)
		}
	}
	assert.Greater(t, yields, 100, "only a preemption takes the thread from it")
}

func TestACoroutineGivesTheThreadBackBeforeItCouldHoldItForLong(t *testing.T) {
	var isReleased atomic.Bool
	var mu sync.Mutex
	opened := make(chan struct{}, 1)
	pipe := make([]int, 2)
	require.NoError(t, syscall.Pipe(pipe))
	pull, stop := iter.Pull(slices.Values([]int{1}))
	defer stop()
	for name, wait := range map[string]func(){
		"channel": func() { <-opened },
		"mutex":   mu.Lock,
		"sleep": func() {
			for !isReleased.Load() {
				time.Sleep(time.Millisecond)
			}
		},
		"system call": func() { _, _ = syscall.Read(pipe[0], make([]byte, 1)) },
		"locked thread": func() {
			runtime.LockOSThread()
			runtime.UnlockOSThread()
		},
		"iter.Pull": func() { pull() },
		"loop": func() {
			for !isReleased.Load() {
			}
		},
	} {
		isReleased.Store(false)
		mu.TryLock()
		s := newStepper(func(int) { wait() })
		onItsThread(func() { assert.False(t, s.Resume(), name) })
		isReleased.Store(true)
		mu.Unlock()
		if name == "channel" {
			opened <- struct{}{}
		} else if name == "system call" {
			_, _ = syscall.Write(pipe[1], []byte{0})
		}
		<-s.handed
		assert.Equal(t, 1, s.count, name)
		s.end()
	}
}

func TestAPauseGivesTheThreadBack(t *testing.T) {
	var c *Coroutine
	ended := make(chan struct{})
	c = NewCoroutine(func() {
		c.Pause()
		close(ended)
	})
	assert.False(t, c.Resume())
	c.Wake()
	<-ended
}

func TestStepsAreNeitherLostNorRepeatedAmongCollections(t *testing.T) {
	s := newStepper(func(step int) {
		if step%100 == 0 {
			time.Sleep(time.Microsecond)
		} else if step%999 == 0 {
			runtime.GC()
		}
	})
	defer s.end()
	onItsThread(func() {
		for want := 1; want <= 20_000; want++ {
			if count, _ := s.next(); !assert.Equal(t, want, count) {
				return
			}
		}
	})
}
