//go:build patched

// These need the hooks, so internal/runtimepatch's test runs them.

package goroutine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type testReporter struct{}

var unclaimed = make(chan error, 100)

func (testReporter) Panicked(value any) error    { return fmt.Errorf("panic: %v", value) }
func (testReporter) Exited(code int) error       { return fmt.Errorf("exit %d", code) }
func (testReporter) Goexited() error             { return errors.New("goexit") }
func (testReporter) Summary(failure error) error { return failure }
func (testReporter) Stranded(cause error) error  { return fmt.Errorf("stranded by %w", cause) }
func (testReporter) Unclaimed(failure error)     { unclaimed <- failure }

func init() { Supervise(testReporter{}) }

type testCall struct {
	Crew
	isOver   atomic.Bool
	servants []*Crew
}

func (c *testCall) Fail(error, bool) bool     { return !c.isOver.Load() }
func (c *testCall) BackgroundCrews() []*Crew  { return c.servants }
func (c *testCall) SuspectLock() func() error { return nil }
func (c *testCall) MayOthersUnlock() bool     { return false }

// run leads a call, and returns what that would raise.
func (c *testCall) run(function func()) (failure error) {
	c.Call = c
	g := Current()
	defer func() {
		g.Assume(Role{})
		c.Settle()
		c.isOver.Store(true)
		if abort, ok := recover().(*Abort); ok {
			failure = abort.Failure
		} else {
			failure = c.Failure()
		}
	}()
	g.Assume(Role{Crew: &c.Crew, Leads: true})
	function()
	return nil
}

func call(function func()) error { return new(testCall).run(function) }

func boom() { panic("boom") }

func boomSoon() {
	time.Sleep(5 * time.Millisecond)
	boom()
}

func TestAMembersPanicEndsEachKindOfWait(t *testing.T) {
	var mu sync.Mutex
	var rw sync.RWMutex
	mu.Lock()
	rw.Lock()
	var reading sync.RWMutex
	reading.RLock()
	waits := map[string]func(){
		"receive": func() { <-make(chan int) },
		"send":    func() { make(chan int) <- 1 },
		"nothing": func() { select {} },
		"select": func() {
			select {
			case <-make(chan int):
			case <-time.After(time.Hour):
			}
		},
		"group": func() {
			var wg sync.WaitGroup
			wg.Add(1)
			wg.Wait()
		},
		"cond": func() {
			cond := sync.NewCond(new(sync.Mutex))
			cond.L.Lock()
			defer cond.L.Unlock()
			cond.Wait()
		},
		"poll": func() {
			for {
				time.Sleep(time.Millisecond)
			}
		},
		"yield": func() {
			for {
				runtime.Gosched()
			}
		},
		"sleep": func() { time.Sleep(time.Hour) },
		"lock":  mu.Lock, "read lock": rw.RLock, "write lock": reading.Lock,
	}
	var all sync.WaitGroup
	for name, wait := range waits {
		all.Go(func() {
			assert.EqualError(t, call(func() { go boomSoon(); wait() }), "panic: boom", name)
		})
	}
	all.Wait()

	// The waits that were given up leave each lock as it was.
	mu.Unlock()
	rw.Unlock()
	reading.RUnlock()
	for _, lock := range []sync.Locker{&mu, &rw, &reading} {
		count := 0
		for range 4 {
			all.Go(func() {
				for range 100 {
					lock.Lock()
					count++
					runtime.Gosched()
					lock.Unlock()
				}
			})
		}
		all.Wait()
		assert.Equal(t, 400, count)
	}
}

func TestNobodyGoesOnAfterADeferredSignalOfADyingGoroutine(t *testing.T) {
	slowly := func() { time.Sleep(100 * time.Microsecond) }
	stages := map[string]func(){
		"done": func() {
			var wg sync.WaitGroup
			wg.Add(1)
			go func() { defer slowly(); defer wg.Done(); boom() }()
			wg.Wait()
		},
		"go": func() {
			var wg sync.WaitGroup
			wg.Go(boom)
			wg.Wait()
		},
		"close": func() {
			out := make(chan int)
			go func() { defer slowly(); defer close(out); boom() }()
			for range out {
			}
		},
	}
	for name, stage := range stages {
		for range 100 {
			var commits atomic.Int64
			commit := func() { stage(); commits.Add(1) }
			require.EqualError(t, call(commit), "panic: boom", name)

			inner := new(testCall)
			require.EqualError(t, inner.run(func() { go commit(); select {} }), "panic: boom", name)
			require.True(t, inner.AwaitRest())
			require.Zero(t, commits.Load(), name)
			require.False(t, inner.HasMembers(), name)
		}
	}
	assert.Empty(t, unclaimed)
}

func TestARecoveredPanicFailsNothing(t *testing.T) {
	assert.NoError(t, call(func() {
		var wg sync.WaitGroup
		out := make(chan int)
		wg.Add(1)
		go func() {
			defer func() { _ = recover() }()
			defer time.Sleep(5 * time.Millisecond)
			defer close(out)
			defer wg.Done()
			boom()
		}()
		wg.Wait()
		<-out
	}))
}

func TestADeferredCallThatWaitsForTheLeaderDoesNotDeadlock(t *testing.T) {
	assert.NoError(t, call(func() {
		first, second := make(chan int), make(chan int)
		go func() {
			defer func() { _ = recover() }()
			defer func() { close(first); <-second }()
			boom()
		}()
		<-first
		second <- 1
	}))
}

func TestACancelledContextIsNoTaint(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	noticed := make(chan bool, 1)
	require.Error(t, call(func() {
		go func() { <-ctx.Done(); noticed <- true }()
		go func() { defer cancel(); boomSoon() }()
		select {}
	}))
	assert.True(t, <-noticed)
}

func TestExitAndGoexitUnwindAndCannotBeRecovered(t *testing.T) {
	shielded := func(f func()) func() {
		return func() {
			defer func() { _ = recover() }()
			f()
		}
	}
	assert.EqualError(t, call(shielded(func() { os.Exit(3) })), "exit 3")
	assert.EqualError(t, call(func() { go os.Exit(4); select {} }), "exit 4")
	assert.EqualError(t, call(shielded(runtime.Goexit)), "goexit")
	assert.NoError(t, call(func() {
		var wg sync.WaitGroup
		wg.Go(runtime.Goexit) // as Go allows
		wg.Wait()
	}))
}

func TestATimersFunctionWorksForTheCallThatSetIt(t *testing.T) {
	assert.EqualError(t, call(func() { time.AfterFunc(time.Millisecond, boom); select {} }), "panic: boom")
}

func TestAFailureAfterItsCallIsUnclaimedAndTouchesNoOther(t *testing.T) {
	start := make(chan int)
	require.NoError(t, call(func() { go func() { <-start; boom() }() }))
	gate := make(chan int)
	go func() {
		close(start)
		assert.EqualError(t, <-unclaimed, "panic: boom")
		time.Sleep(10 * pollEvery)
		close(gate)
	}()
	assert.NoError(t, call(func() { <-gate }))
}

func TestACallThatWaitsForADeadWorkerFailsOnceThePoolIsIdle(t *testing.T) {
	jobs, results := make(chan func(), 2), make(chan bool, 2)
	require.NoError(t, call(func() {
		for range 2 {
			go func() {
				for job := range jobs {
					job()
					results <- true
				}
			}()
		}
	}))
	submit := func(job func()) error { return call(func() { jobs <- job; <-results }) }
	assert.EqualError(t, submit(boom), "stranded by panic: boom")
	assert.NoError(t, submit(func() { time.Sleep(10 * pollEvery) }), "one worker is left")
	assert.EqualError(t, submit(boom), "stranded by panic: boom")
	assert.EqualError(t, submit(func() {}), "stranded by panic: boom")
	<-unclaimed
	<-unclaimed
}

func TestACallOnAnObjectWhoseServantHasDiedFails(t *testing.T) {
	starter, start := new(testCall), make(chan int)
	require.NoError(t, starter.run(func() { go func() { <-start; boom() }() }))
	close(start)
	<-unclaimed
	later := &testCall{servants: []*Crew{&starter.Crew}}
	assert.EqualError(t, later.run(func() { <-make(chan int) }), "stranded by panic: boom")
}

func TestCleanupsAndFinalisersGoOnAfterOnePanics(t *testing.T) {
	for range 2 {
		runtime.AddCleanup(new([64]byte), func(int) { boom() }, 0)
		runtime.SetFinalizer(new([64]byte), func(*[64]byte) { boom() })
		runtime.GC()
		assert.EqualError(t, <-unclaimed, "panic: boom")
		assert.EqualError(t, <-unclaimed, "panic: boom")
	}
}

func TestUnlockingTwiceIsAPanicThatDoesNoHarm(t *testing.T) {
	var mu sync.Mutex
	var rw sync.RWMutex
	assert.PanicsWithValue(t, "sync: unlock of unlocked mutex", mu.Unlock)
	assert.PanicsWithValue(t, "sync: Unlock of unlocked RWMutex", rw.Unlock)
	assert.PanicsWithValue(t, "sync: RUnlock of unlocked RWMutex", rw.RUnlock)
	assert.True(t, mu.TryLock() && rw.TryLock())
}

func TestALeaderThatHasFailedCanStartTheCollectorsWorkers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 2))
	c, collected := new(testCall), false
	require.Error(t, c.run(func() {
		c.Crew.Fail(errors.New("failed"), true)
		runtime.GC()
		collected = true
	}))
	assert.True(t, collected)
}

func TestWhenGoneFollowsTheLastMember(t *testing.T) {
	c := new(testCall)
	gate, gone := make(chan int), make(chan int)
	require.NoError(t, c.run(func() { go func() { go func() { <-gate }() }() }))
	c.WhenGone(func() { close(gone) })
	require.True(t, c.AwaitRest())
	assert.True(t, c.HasMembers())
	close(gate)
	<-gone
}
