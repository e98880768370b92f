package objlock

import (
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

var reading, writing = facts.Access{Mode: facts.Reads}, facts.Access{Mode: facts.Writes}

func newObject() *Object { return &Object{Value: new(int)} }

func request(o *Object, how facts.Access) *Request {
	t := &Request{Function: new(facts.Function), Chain: &goroutine.Chain{Call: new(goroutine.Crew)}}
	t.Add(o, &how)
	return t
}

// admits reports whether the second call may run while the first does.
func admits(first, second *Request) bool {
	first.TryAcquire()
	defer first.Release()
	if !second.TryAcquire() {
		return false
	}
	second.Release()
	return true
}

func TestOnlyAWriteToTheSameValueExcludes(t *testing.T) {
	reads, writes := reading, writing
	value := new(int)
	a, sameValue := &Object{Value: value}, &Object{Value: value}
	other := newObject()
	assert.True(t, admits(request(a, reads), request(a, reads)))
	assert.True(t, admits(request(a, writes), request(other, writes)))
	assert.False(t, admits(request(a, writes), request(sameValue, reads)))
	assert.False(t, admits(request(a, reads), request(a, writes)))
}

func TestARequestIsResetUnlessACallbackHasFoundIt(t *testing.T) {
	for _, isFound := range []bool{false, true} {
		used := request(newObject(), writing)
		require.NoError(t, used.Acquire(nil))
		if isFound {
			assert.Same(t, used, Of(used.Chain.Call))
		}
		used.Release()
		assert.Equal(t, !isFound, used.TryReset())
		assert.Equal(t, !isFound, len(used.Uses) == 0)
	}
}

// acquire starts to wait for the lock, and gives how that ends.
func acquire(t *Request) <-chan error {
	result := make(chan error, 1)
	go func() { result <- t.Acquire(func() bool { return true }) }()
	synctest.Wait()
	return result
}

func inside(outer *Request, t *Request) *Request {
	t.Chain.Outer = outer.Chain
	return t
}

func TestOnlyWhatDescendsFromTheHolderGetsInHoweverLongItTakes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := newObject()
		holder, elsewhere := request(o, writing), request(newObject(), writing)
		require.NoError(t, <-acquire(holder))
		stranger, nestedStranger := request(o, reading), inside(elsewhere, request(o, reading))
		first, second := acquire(stranger), acquire(nestedStranger)
		time.Sleep(time.Hour)
		assert.Equal(t, 0, len(first)+len(second))

		child, sibling := inside(holder, request(o, writing)), inside(holder, request(o, writing))
		grandchild := inside(inside(child, request(newObject(), writing)), request(o, writing))
		require.NoError(t, <-acquire(child))
		third := acquire(sibling)
		require.NoError(t, <-acquire(grandchild))
		assert.Empty(t, third, "callbacks of one call exclude each other")
		grandchild.Release()
		child.Release()
		require.NoError(t, <-third)
		sibling.Release()
		holder.Release()
		require.NoError(t, errors.Join(<-first, <-second))
		stranger.Release()
		nestedStranger.Release()
	})
}

func TestTheCallThatClosesACycleOfWaitsFails(t *testing.T) {
	for length := 2; length <= 4; length++ {
		synctest.Test(t, func(t *testing.T) {
			var holders, waiters []*Request
			var results []<-chan error
			for range length {
				holders = append(holders, request(newObject(), writing))
				require.NoError(t, <-acquire(holders[len(holders)-1]))
			}
			for i, holder := range holders {
				waiters = append(waiters, inside(holder, request(holders[(i+1)%length].Uses[0].Object, reading)))
				results = append(results, acquire(waiters[i]))
			}
			for i, want := length-1, ErrDeadlock; i >= 0; i, want = i-1, nil {
				assert.Equal(t, want, <-results[i])
				waiters[i].Release()
				holders[i].Release()
			}
		})
	}
}

func TestASignalHandlerThatWantsItsThreadsObjectFails(t *testing.T) {
	holder := request(newObject(), writing)
	handler := request(holder.Uses[0].Object, reading)
	holder.Thread, handler.Thread = 1, 1
	require.NoError(t, holder.Acquire(nil))
	assert.Equal(t, ErrDeadlock, handler.Acquire(nil))
	handler.Release()
	holder.Release()
}

func TestActivityShowsEachRequestToAnOptimisticReader(t *testing.T) {
	before, changes := Activity.Load(), Changes
	for _, how := range []facts.Access{reading, writing} {
		r := request(newObject(), how)
		require.NoError(t, r.Acquire(nil))
		assert.EqualValues(t, 1, uint32(Activity.Load()))
		r.Release()
	}
	assert.Equal(t, before+2<<32, Activity.Load())
	assert.Equal(t, changes+1, Changes, "only the writer counts")

	DisableOptimisticReads()
	assert.EqualValues(t, 1, uint32(Activity.Load()))
	EnableOptimisticReads()
	assert.Equal(t, before+2<<32, Activity.Load())
}

func TestAWriterIsNotStarvedByReaders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := newObject()
		reader, writer := request(o, reading), request(o, writing)
		latecomer := request(o, reading)
		require.NoError(t, <-acquire(reader))
		written := acquire(writer)
		time.Sleep(fairAfter)
		assert.False(t, latecomer.TryAcquire())
		reader.Release()
		require.NoError(t, <-written)
		writer.Release()
	})
}

func TestCloseGetsInDuringAReadAndTheReaderWaitsForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := newObject()
		reader, closer := request(o, writing), request(o, writing)
		closer.Function.Closes = true
		require.NoError(t, <-acquire(reader))
		closing := acquire(closer)
		assert.Empty(t, closing)
		reader.BeginRead()
		require.NoError(t, <-closing)
		assert.False(t, request(o, reading).TryAcquire())

		resumed := make(chan bool, 1)
		go func() { reader.EndRead(); resumed <- true }()
		synctest.Wait()
		assert.Empty(t, resumed)
		closer.Release()
		<-resumed
		reader.Release()
	})
}

func TestOneWordIsUsedAtOnceUnlessItMayBeMoving(t *testing.T) {
	o := newObject()
	brief := func(how facts.Access) *Request {
		t := request(o, how)
		t.Function.SingleWordAccess = true
		return t
	}
	mover := request(o, writing)
	mover.Function.IsDirectAccess = true
	assert.True(t, admits(request(o, writing), brief(writing)))
	assert.False(t, admits(mover, brief(reading)))
	assert.False(t, admits(request(o, writing), brief(facts.Access{Mode: facts.Reads | facts.HoldsView})))
}

func TestAMapIsNotUsedWithoutTheLockWhileAnotherChangesItUnderThat(t *testing.T) {
	o := newObject()
	call := func(mode facts.AccessMode) *Request { return request(o, facts.Access{Mode: mode}) }
	const (
		put  = facts.Locks | facts.UsesMap | facts.ChangesMap
		get  = facts.Locks | facts.UsesMap
		size = facts.Reads | facts.UsesMap
	)
	assert.False(t, admits(call(put), call(size)))
	assert.False(t, admits(call(size), call(put)))
	assert.True(t, admits(call(put), call(put)))
	assert.True(t, admits(call(get), call(size)))
	assert.True(t, admits(call(put), call(facts.Reads)))
}

func TestAValueThatCanWaitForItselfIsNotLocked(t *testing.T) {
	mayWait := facts.Access{Mode: facts.Writes | facts.MayWait}
	locked, plain := &Object{Value: new(struct{ mu sync.Mutex })}, &Object{Value: new(int)}
	assert.True(t, admits(request(locked, mayWait), request(locked, mayWait)))
	assert.False(t, admits(request(plain, mayWait), request(plain, mayWait)))
}

func TestAResultRacesWithItsSourceOverWhatTheyShare(t *testing.T) {
	const shared, private = 1, 2
	source, result := &Object{Value: new(int)}, &Object{Value: new(int)}
	call := request(source, facts.Access{Mode: facts.Returned, Shares: shared})
	require.NoError(t, call.Acquire(nil))
	call.Relate(result)
	call.Release()
	for changes, want := range map[uint64]bool{shared: false, private: true} {
		writer := request(source, facts.Access{Mode: facts.Writes, Changes: changes})
		reader := request(result, facts.Access{Mode: facts.Reads, Reaches: shared | private})
		assert.Equal(t, want, admits(writer, reader))
	}
}

func TestAllIsLockedOnlyWhileNothingElseIs(t *testing.T) {
	held := request(newObject(), reading)
	require.True(t, held.TryAcquire())
	assert.False(t, TryLockAll())
	held.Release()

	changes := Changes
	require.True(t, TryLockAll())
	assert.False(t, TryLockAll())
	UnlockAll(true)
	assert.Equal(t, changes+1, Changes)
}

func TestKeepingOneRequestFreesTheOtherObjects(t *testing.T) {
	o := newObject()
	kept, same := request(o, writing), request(o, reading)
	other := request(newObject(), writing)
	require.True(t, TryLockAll())
	KeepOnly(kept)
	defer kept.Release()
	assert.False(t, same.TryAcquire())
	require.True(t, other.TryAcquire())
	other.Release()
}
