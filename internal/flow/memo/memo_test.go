package memo

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAllWhoComputeAtOnceGetOneValue(t *testing.T) {
	var table Table[string, *int]
	var computing, done sync.WaitGroup
	got := make([]*int, 4)
	computing.Add(len(got))
	for i := range got {
		done.Go(func() {
			got[i] = table.Get("key", func() *int {
				computing.Done()
				computing.Wait()
				return new(i)
			})
		})
	}
	done.Wait()
	for _, value := range got {
		assert.Same(t, got[0], value)
	}
	assert.Equal(t, 7, *table.Get("other", func() *int { return new(7) }))
}

func TestOnceComputesOnce(t *testing.T) {
	var once Once[string, int64]
	var calls atomic.Int64
	var done sync.WaitGroup
	for range 8 {
		done.Go(func() { assert.EqualValues(t, 1, once.Get("key", func() int64 { return calls.Add(1) })) })
	}
	done.Wait()
	assert.EqualValues(t, 1, calls.Load())
}

func TestOnceRemembersAPanic(t *testing.T) {
	var once Once[string, int]
	assert.PanicsWithValue(t, "half built", func() { once.Get("key", func() int { panic("half built") }) })
	assert.PanicsWithValue(t, "half built", func() { once.Get("key", func() int { return 1 }) })
}
