package pyiter

import (
	"context"
	"iter"
	"reflect"
	"runtime"
	"sync"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/supervise"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pycallback"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyobject"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// Channel converts a channel that is received from.
func Channel[C ~chan T | ~<-chan T, T any](mode facts.Mode, elem *pycall.Codec[T]) *pycall.Codec[C] {
	return &pycall.Codec[C]{
		FromPython: func(c pycall.Conv, v *wire.Value) (ch C) {
			if it, ok := pyobject.ObjectAs[*iterator](c, v); ok && it.isChannel(reflect.TypeFor[C]()) {
				readChannelOf(c, it.source)
				reflect.ValueOf(&ch).Elem().Set(it.inGo)
			} else if v.Kind != wire.KindNone {
				reflect.ValueOf(&ch).Elem().Set(reflect.ValueOf(feed(c, v, mode, elem)))
			}
			return ch
		},
		ToPython: func(c pycall.Conv, ch C, out *wire.Value) {
			if ch == nil {
				return
			}
			// A receive runs none of the package's code, so it takes no lock.
			src := newSource(c, elem.ToPython, func(stop <-chan struct{}) iter.Seq[T] { return receiving(ch, stop) })
			src.inGo = reflect.ValueOf(ch)
			giveIterator(c, src, out)
		},
	}
}

func receiving[C ~chan T | ~<-chan T, T any](ch C, stop <-chan struct{}) iter.Seq[T] {
	return func(yield func(T) bool) {
		for {
			select {
			case x, open := <-ch:
				if !open || !yield(x) {
					return
				}
			case <-stop:
				return
			}
		}
	}
}

// isChannel reports whether what the iterator has yet to give is just what a channel of type t has.
func (it *iterator) isChannel(t reflect.Type) bool {
	return it.inGo.IsValid() && it.inGo.Type().AssignableTo(t) && !it.isStopped() && !it.hasReadAhead()
}

// readChannelOf keeps the call that returned a channel going for as long as this one may receive from it.
func readChannelOf(c pycall.Conv, src *source) {
	reader := c.Supervisor()
	l, failure := src.supervisor.LeaseToReader(reader)
	if failure != nil {
		failures.AbortCall(failure)
	}
	if !c.Param.Kept {
		pycall.StopWithCall(c, l.End)
		return
	}
	// The call may give no iterator, and then only the collector can tell.
	cleanup := runtime.AddCleanup((*byte)(src.inGo.UnsafePointer()), func(l *supervise.Lease) { go l.End() }, l)
	end := func() {
		cleanup.Stop()
		l.End()
	}
	pycall.StopWithCall(c, end)
	c.DeferWriteBack(func() {
		if c.Frame.Started == 0 {
			end()
		}
	})
}

// A feeder sends the items of an argument to a channel. Reading an item may use it up, so it does that only once a
// receiver waits. If the receiver gives up meanwhile, the item goes back to Python.
type feeder[T any] struct {
	source     *pycallback.Callback // the function that _iterables.as_feed describes
	elem       *pycall.Codec[T]
	supervisor *supervise.Supervisor
	life       context.Context
	failure    error // of the source

	mu          sync.Mutex // held while an item is offered, so that stopping sees whether it was received
	read, taken int64      // how many steps of the source have been asked for, and how many Go has had
}

// feed returns a channel that has the items of an argument.
func feed[T any](c pycall.Conv, v *wire.Value, mode facts.Mode, elem *pycall.Codec[T]) chan T {
	answer := c.CallHook(wire.HookFeed, v, "", facts.Plain)
	if answer.Kind == wire.KindNone {
		c.FailType("an iterable", v)
	}
	life, end := context.WithCancel(context.Background())
	source := pycallback.NewCallback(c, answer.Field("source"), &pycallback.KeptParam, facts.Modes{Results: mode})
	f := &feeder[T]{
		source:     source,
		elem:       elem,
		supervisor: c.Supervisor(),
		life:       life,
	}
	pycall.StopWithCall(c, func() {
		end()
		f.giveBack()
	})
	// A receive that does not wait leaves no trace, so it gets an item only if one is on offer. A container loses
	// nothing by being read ahead, but a goroutine that offers an item would keep a channel that Go has dropped.
	isContainer := answer.Field("is_container").Word != 0
	readsAhead := c.Param.Polled || isContainer && !c.Param.Kept
	ch := make(chan T)
	demand := goroutine.DemandOf(ch)
	c.Queue(pycall.StartPhase, func() {
		go func() {
			defer core.CollectSoon(true)
			defer end()
			f.run(demand, readsAhead)
		}()
	})
	return ch
}

func (f *feeder[T]) run(demand goroutine.Demand[T], readsAhead bool) {
	for readsAhead || demand.Await(f.life.Done()) {
		if ch := demand.Channel(); ch == nil || !f.send(ch) {
			break
		}
	}
	ch := demand.Channel()
	if f.failure != nil {
		f.fail(ch)
	} else if ch != nil {
		close(ch)
	}
}

// fail keeps Go from taking an exception for the end of the items. The channel is nil if Go has dropped it.
func (f *feeder[T]) fail(ch chan T) {
	isClaimed := f.supervisor.Crew.Fail(f.failure, true)
	if ch != nil {
		goroutine.CloseWithFailure(ch, failures.RaisedAgain(f.failure), isClaimed)
	} else if !isClaimed {
		pycall.ReportUnclaimed(f.failure)
	}
}

// send reads one item and sends it, and reports whether there may be more.
func (f *feeder[T]) send(ch chan<- T) bool {
	f.mu.Lock()
	stopped := f.life.Err() != nil
	f.read++
	f.mu.Unlock()
	if stopped {
		return false
	}
	var item *T
	take := takeItem(func(c pycall.Conv, v *wire.Value) { item = new(f.elem.FromPython(c, v)) })
	_, failure := f.source.InvokeFor(f.supervisor, 0, nil, take)

	f.mu.Lock()
	defer f.mu.Unlock()
	if f.life.Err() != nil {
		return false
	}
	if failure != nil {
		f.taken++
		f.failure = failure
		return false
	}
	if item == nil {
		f.taken++
		return false
	}
	select {
	case ch <- *item:
		f.taken++
		return true
	case <-f.life.Done():
		return false
	}
}

// giveBack tells the source of a feeder that has been stopped how much of it Go has had, unless that is all.
func (f *feeder[T]) giveBack() {
	f.mu.Lock()
	read, taken := f.read, f.taken
	f.mu.Unlock()
	if read > taken {
		// This fails only if Python is shutting down.
		_, _ = f.source.InvokeFor(f.supervisor, 1, func(c pycall.Conv) { pyvalue.Int64s.Pass(c, taken) }, nil)
	}
}
