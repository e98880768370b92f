package goroutine

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func closedAfter(d time.Duration) <-chan struct{} {
	stop := make(chan struct{})
	time.AfterFunc(d, func() { close(stop) })
	return stop
}

func TestDemandComesWithEachReceiver(t *testing.T) {
	ch, got := make(chan string), make(chan string)
	never := make(chan int)
	demand := DemandOf(ch)
	receivers := []func(){
		func() { got <- <-ch },
		func() {
			select {
			case x := <-ch:
				got <- x
			case <-never:
			}
		},
	}
	for _, receive := range receivers {
		assert.False(t, demand.Await(closedAfter(5*time.Millisecond)))
		go receive()
		assert.True(t, demand.Await(closedAfter(time.Minute)))
		demand.Channel() <- "item"
		assert.Equal(t, "item", <-got)
	}
}

func TestDemandEndsWithTheChannel(t *testing.T) {
	demand := DemandOf(make(chan *int))
	runtime.GC()
	assert.Nil(t, demand.Channel())
	assert.False(t, demand.Await(nil))
}
