package pylog

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

const (
	// delay lets a short call hand over its records itself, so that they have its thread and its context variables.
	delay = 20 * time.Millisecond
	// Goroutines that log faster than Python handles would fill the memory. So one that makes the queue this much
	// longer waits for it to be taken, but only for so long, since Python may be waiting for that goroutine.
	batch, patience = 10_000, time.Second
)

var queue struct {
	sync.Mutex
	records  []Record
	taken    chan struct{} // is closed when Python takes the records, if anybody waits for that
	excess   int           // how many came while Python kept a goroutine waiting in vain
	arrived  chan struct{} // wakes deliverSoon; nil until this package has been initialised
	isClosed atomic.Bool   // Python is exiting, and takes no more
}

func init() {
	pycall.Register(
		pycall.Builtin(":take logs", "logging", take, pycall.PlainParam("level")),
		pycall.Builtin(":logs handled", "logging", noteHandled),
	)
	pycall.AtExit(closeQueue)
	queue.Lock()
	defer queue.Unlock()
	queue.arrived = make(chan struct{}, 1)
	go deliverSoon(queue.arrived)
}

// Log queues a record.
func Log(r Record) {
	l := goroutine.Current()
	defer l.SetAway(l.SetAway(true))
	if taken := add(r); taken != nil {
		select {
		case <-taken:
		case <-time.After(patience):
			allowMore()
		}
	}
}

// add returns a channel to wait for, if the queue is full.
func add(r Record) (taken <-chan struct{}) {
	queue.Lock()
	defer queue.Unlock()
	if queue.isClosed.Load() {
		fmt.Fprintln(os.Stderr, &r)
		return nil
	}
	queue.records = append(queue.records, r)
	wire.HasLogs().Store(1)
	select {
	case queue.arrived <- struct{}{}:
	default:
	}
	if len(queue.records) < batch+queue.excess || queue.arrived == nil {
		return nil
	}
	if queue.taken == nil {
		queue.taken = make(chan struct{})
	}
	return queue.taken
}

func allowMore() {
	queue.Lock()
	defer queue.Unlock()
	queue.excess = 2 * len(queue.records)
}

func takeAll() []Record {
	queue.Lock()
	defer queue.Unlock()
	records := queue.records
	queue.records = nil
	queue.excess = 0
	if queue.taken != nil {
		close(queue.taken)
		queue.taken = nil
	}
	return records
}

func deliverSoon(arrived <-chan struct{}) {
	for range arrived {
		time.Sleep(delay)
		if wire.HasLogs().Load() != 0 {
			wire.DeliverLogs()
		}
	}
}

// take gives the records. Its argument is the address of the level of the module's logger.
func take(c pycall.Conv) {
	Module.setLevel(c.Arg(0))
	records := takeAll()
	items := c.Frame.SetSequence(&c.Frame.Result, wire.KindList, len(records))
	for i := range records {
		records[i].give(c, &items[i])
	}
}

// noteHandled follows take. Until then, a call that ends waits for the thread that has taken its records.
func noteHandled(pycall.Conv) {
	queue.Lock()
	defer queue.Unlock()
	if len(queue.records) == 0 {
		wire.HasLogs().Store(0)
	}
}

// closeQueue sends later records to standard error. Those in the queue are handled at the end of this last call.
func closeQueue(*pycall.Call) {
	queue.Lock()
	defer queue.Unlock()
	queue.isClosed.Store(true)
}

// printQueue is for a process that Go is about to end, as by os.Exit in a package's initialiser.
func printQueue() {
	for _, r := range takeAll() {
		fmt.Fprintln(os.Stderr, &r)
	}
}
