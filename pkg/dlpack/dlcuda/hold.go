package dlcuda

// #include "driver.h"
import "C"

import (
	"slices"
	"sync"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
)

// The host may run this far ahead of the device before Hold waits for it. The first few holds may be of
// any size, so that large tensors too leave the device with work queued.
const (
	maxHolds     = 1024
	maxHeldBytes = 1 << 30
	holdsOfAny   = 4
)

// Events are polled at an interval that grows from the first of these to the second.
const (
	shortestPoll = 50 * time.Microsecond
	longestPoll  = 5 * time.Millisecond
)

// A hold is the tensors that must last until an event has completed.
type hold struct {
	event   C.cu_ref
	tensors []*dlpack.Tensor
}

// A queue names the holds of one stream, which end in order. Its stream may have been destroyed since.
type queue struct{ context, stream C.cu_ref }

// A span is held memory. One that many holds share, such as a model's weights, counts once.
type span struct {
	address uintptr
	bytes   int
}

func spanOf(t *dlpack.Tensor) span { return span{t.Data(), t.NBytes()} }

type holdBacklog struct {
	mu           sync.Mutex // never held while a tensor is closed, which runs a foreign deleter
	queues       map[queue][]hold
	spans        map[span]int
	holds, bytes int
	watched      bool // a goroutine is polling
}

var backlog = holdBacklog{queues: map[queue][]hold{}, spans: map[span]int{}}

// Hold implements [dlpack.Holder]. It blocks only while the backlog is full, or if it cannot have an event.
func (backend) Hold(dev dlpack.Device, s dlpack.Stream, tensors ...*dlpack.Tensor) error {
	stream, err := nativeStream(s)
	if err != nil {
		return err
	}
	// Freeing our own memory waits for the device anyway.
	tensors = slices.DeleteFunc(slices.Clone(tensors), func(t *dlpack.Tensor) bool {
		return t.Size() == 0 || isOurs(C.cu_ref(t.Data()))
	})
	if len(tensors) == 0 {
		return nil
	}
	context, err := contextFor(dev, stream)
	if err != nil {
		return nil // no work can have been queued without a driver, or on a device that is not there
	}
	var event C.cu_ref
	err = inContext(context, func() (err error) {
		// Captured work does not run until its graph is launched, and a captured event cannot be queried.
		if isCapturing(stream) {
			return nil
		}
		if event, err = recordEvent(stream); err != nil {
			return synchronizeStream(stream)
		}
		return nil
	})
	if event != 0 {
		backlog.add(queue{context, stream}, event, tensors)
		backlog.sweep()
		backlog.pollWhile(backlog.isFull)
		backlog.watch()
	}
	return err
}

func (b *holdBacklog) add(q queue, event C.cu_ref, tensors []*dlpack.Tensor) {
	for i, t := range tensors {
		tensors[i] = t.Retain()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.queues[q] = append(b.queues[q], hold{event, tensors})
	b.count(tensors, 1)
}

// count adds a hold to the totals, or with a delta of -1 removes it.
func (b *holdBacklog) count(tensors []*dlpack.Tensor, delta int) {
	b.holds += delta
	for _, t := range tensors {
		s := spanOf(t)
		if b.spans[s] == 0 {
			b.bytes += s.bytes
		}
		b.spans[s] += delta
		if b.spans[s] == 0 {
			b.bytes -= s.bytes
			delete(b.spans, s)
		}
	}
}

func (b *holdBacklog) isFull() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.holds > maxHolds || b.holds > holdsOfAny && b.bytes > maxHeldBytes
}

// watch makes sure that held tensors are released even if no other call follows.
func (b *holdBacklog) watch() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.watched || b.holds == 0 {
		return
	}
	b.watched = true
	// A timer's goroutine is not the child of a call, which after a panic may wait for its children.
	time.AfterFunc(0, func() { b.pollWhile(b.staysWatched) })
}

func (b *holdBacklog) staysWatched() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.watched = b.holds > 0
	return b.watched
}

// pollWhile polls, because waiting for one event would hold up the release of what other streams have passed.
func (b *holdBacklog) pollWhile(waiting func() bool) {
	for pause := shortestPoll; waiting(); pause = min(2*pause, longestPoll) {
		time.Sleep(pause)
		if b.sweep() {
			pause = shortestPoll
		}
	}
}

// sweep releases what the streams have passed, and reports whether there was any.
func (b *holdBacklog) sweep() bool {
	var ended []*dlpack.Tensor
	b.mu.Lock()
	for q, holds := range b.queues {
		n := q.passed(holds)
		for _, h := range holds[:n] {
			b.count(h.tensors, -1)
			ended = append(ended, h.tensors...)
		}
		clear(holds[:n])
		b.queues[q] = holds[n:]
		if n == len(holds) {
			delete(b.queues, q)
		}
	}
	b.mu.Unlock()
	for _, t := range ended {
		release(t)
	}
	return len(ended) > 0
}

func release(t *dlpack.Tensor) {
	defer message.ReportPanic()
	t.Close()
}

// passed returns how many of the first holds have ended, and destroys their events. Any error but "not
// ready" means that the context is lost, and with it the work that used the memory.
func (q queue) passed(holds []hold) (n int) {
	entered := false
	_ = inContext(q.context, func() error {
		entered = true
		// In any other mode a query would invalidate a graph capture that is under way on some stream.
		mode := C.int(captureModeRelaxed)
		if C.dlpack_cuThreadExchangeStreamCaptureMode(&mode) == 0 {
			defer C.dlpack_cuThreadExchangeStreamCaptureMode(&mode)
		}
		for ; n < len(holds) && C.dlpack_cuEventQuery(holds[n].event) != errorNotReady; n++ {
			C.dlpack_cuEventDestroy_v2(holds[n].event)
		}
		return nil
	})
	if !entered {
		return len(holds)
	}
	return n
}
