package pyiter

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/supervise"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// An iterator runs a source on its own goroutine, one step for each next(). The goroutine waits inside yield while its
// item is converted, so a buffer that it reuses is copied in time.
type iterator struct {
	*source
	handles.Stoppable

	run   func() // the producer's work
	item  step   // gives the item that the sequence has offered
	lease *supervise.Lease

	stepMutex stepMutex // guards the next two fields
	taken     int       // how many steps have been asked for
	edits     []func()  // these store what Python has written to its copy of the last item

	// How the reader and the producer talk.
	resume    chan struct{}        // asks for a step
	steps     chan step            // the answers, but for an item that the coroutine yields
	coroutine *goroutine.Coroutine // the producer
	host      *goroutine.Host      // runs the sequence's callbacks on the thread that waits in next()

	// How far the producer has got.
	started    atomic.Bool
	life       context.Context // ends when the sequence is to stop
	signalStop func()          // ends life, without waiting for the producer
	unwinding  atomic.Bool     // yield has returned false
	cutShort   atomic.Bool     // the interpreter's exit has stopped it
	done       chan struct{}   // closed when the sequence has returned

	// For a reader that may give up waiting: see prepare.go.
	prepared  atomic.Pointer[step] // taken from the sequence, but not yet given to Python
	mu        sync.Mutex
	preparing chan struct{} // guarded by mu; nil unless a goroutine is preparing a step
}

var iterators = pycall.Receiver[*iterator]("an iterator")

// A step gives one value, or fails. The nil step ends the sequence.
type step func(c pycall.Conv, out *wire.Value)

// giveIterator gives a new iterator over src. Its producer starts with the first step.
func giveIterator(c pycall.Conv, src *source, out *wire.Value) {
	life, end := context.WithCancel(context.Background())
	it := &iterator{
		source:    src,
		lease:     src.supervisor.LeaseToIterator(),
		stepMutex: newStepMutex(),
		resume:    make(chan struct{}, 1),
		steps:     make(chan step, 1),
		host:      goroutine.NewHost(),
		life:      life,
		done:      make(chan struct{}),
	}
	it.coroutine = goroutine.NewCoroutine(it.produce) // its call has returned, so it has only copies of the arguments
	it.signalStop = func() {
		end()
		it.coroutine.Wake()
		it.lease.StopUsing()
	}
	it.Stoppable.Stop = it.stop
	src.bind(it)
	c.GiveHandle(it, false, facts.IteratorClass, out)
	if src.runsAhead {
		out.Reference().Stepping = wire.RunsAhead
	} else if src.stepped != nil {
		out.Reference().Stepping = wire.MustClose
	}
}

func (it *iterator) isStopped() bool { return it.life.Err() != nil }

// newRequest returns a step's request for the locks of the source's objects. outer has the calls inside which the step
// is taken.
func (it *iterator) newRequest(outer *goroutine.Chain) *objlock.Request {
	return objlock.Sharing(&it.fn.Function, it.uses, it.supervisor.StepInside(outer))
}

func isClosed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}
