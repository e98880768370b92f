package goroutine

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
	"weak"
)

// A Demand tells when a goroutine waits to receive from an unbuffered channel. It does not keep the channel alive.
//
// Go has no way to ask that, and a send would have to have its item already. So this watches the channel's queue of
// receivers.
type Demand[T any] struct{ channel weak.Pointer[channelWords] }

// channelWords is the start of the runtime's struct for a channel, which is longer than this.
type channelWords [12]uintptr

// longestPause bounds the delay for a receiver that comes after a long time.
const longestPause = 50 * time.Millisecond

func wordsOf[T any](ch chan T) *channelWords { return *(**channelWords)(unsafe.Pointer(&ch)) }

// receiversAt returns the index of the word that is not 0 while a receiver waits. It finds that by experiment, so that
// no layout is assumed.
var receiversAt = sync.OnceValue(func() int {
	ch := make(chan struct{})
	defer close(ch)
	words := wordsOf(ch)
	var before channelWords
	for i := range words {
		before[i] = atomic.LoadUintptr(&words[i])
	}
	go func() { <-ch }()
	for {
		runtime.Gosched()
		for i := range words {
			if before[i] == 0 && atomic.LoadUintptr(&words[i]) != 0 {
				return i
			}
		}
	}
})

// DemandOf returns the demand for the items of ch.
func DemandOf[T any](ch chan T) Demand[T] { return Demand[T]{weak.Make(wordsOf(ch))} }

// Channel returns the channel, or nil if nothing else refers to it.
func (d Demand[T]) Channel() chan T {
	words := d.channel.Value()
	return *(*chan T)(unsafe.Pointer(&words))
}

// Await waits for a receiver, and reports whether one came before stop was closed or the channel was collected.
func (d Demand[T]) Await(stop <-chan struct{}) bool {
	start, at := time.Now(), receiversAt()
	for {
		words := d.channel.Value()
		if words == nil {
			return false
		}
		if atomic.LoadUintptr(&words[at]) != 0 {
			return true
		}
		waited := time.Since(start)
		if waited < longestSpin {
			runtime.Gosched()
			continue
		}
		// A pause in proportion to the wait slows a receiver down by a small part, however long it takes for an item.
		select {
		case <-stop:
			return false
		case <-time.After(min(waited/8, longestPause)):
		}
	}
}
