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

func ticket(o *Object, how facts.Access) *Request {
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
	reads, writes, value := reading, writing, new(int)
	a, sameValue, other := &Object{Value: value}, &Object{Value: value}, &Object{Value: new(int)}
	assert.True(t, admits(ticket(a, reads), ticket(a, reads)))
	assert.True(t, admits(ticket(a, writes), ticket(other, writes)))
	assert.False(t, admits(ticket(a, writes), ticket(sameValue, reads)))
	assert.False(t, admits(ticket(a, reads), ticket(a, writes)))
}

func TestATicketIsEmptiedUnlessACallbackHasFoundIt(t *testing.T) {
	for _, isFound := range []bool{false, true} {
		used := ticket(newObject(), writing)
		require.NoError(t, used.Acquire(nil))
		if isFound {
			assert.Same(t, used, Of(used.Chain.Call))
		}
		used.Release()
		assert.Equal(t, !isFound, used.TryReset())
		assert.Equal(t, !isFound, len(used.Uses) == 0)
	}
}

// enter starts to wait for a turn, and gives how that ends.
func enter(t *Request) <-chan error {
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
		holder, elsewhere := ticket(o, writing), ticket(newObject(), writing)
		require.NoError(t, <-enter(holder))
		stranger, nestedStranger := ticket(o, reading), inside(elsewhere, ticket(o, reading))
		first, second := enter(stranger), enter(nestedStranger)
		time.Sleep(time.Hour)
		assert.Equal(t, 0, len(first)+len(second))

		child, sibling := inside(holder, ticket(o, writing)), inside(holder, ticket(o, writing))
		grandchild := inside(inside(child, ticket(newObject(), writing)), ticket(o, writing))
		require.NoError(t, <-enter(child))
		third := enter(sibling)
		require.NoError(t, <-enter(grandchild))
		assert.Empty(t, third, "callbacks of one call take turns with each other")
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
				holders = append(holders, ticket(newObject(), writing))
				require.NoError(t, <-enter(holders[len(holders)-1]))
			}
			for i, holder := range holders {
				waiters = append(waiters, inside(holder, ticket(holders[(i+1)%length].Uses[0].Object, reading)))
				results = append(results, enter(waiters[i]))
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
	holder := ticket(newObject(), writing)
	handler := ticket(holder.Uses[0].Object, reading)
	holder.Thread, handler.Thread = 1, 1
	require.NoError(t, holder.Acquire(nil))
	assert.Equal(t, ErrDeadlock, handler.Acquire(nil))
	handler.Release()
	holder.Release()
}

func TestAWriterIsNotStarvedByReaders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := newObject()
		reader, writer, latecomer := ticket(o, reading), ticket(o, writing), ticket(o, reading)
		require.NoError(t, <-enter(reader))
		written := enter(writer)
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
		reader, closer := ticket(o, writing), ticket(o, writing)
		closer.Function.Closes = true
		require.NoError(t, <-enter(reader))
		closing := enter(closer)
		assert.Empty(t, closing)
		reader.BeginRead()
		require.NoError(t, <-closing)
		assert.False(t, ticket(o, reading).TryAcquire())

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
		t := ticket(o, how)
		t.Function.SingleWordAccess = true
		return t
	}
	mover := ticket(o, writing)
	mover.Function.IsDirectAccess = true
	assert.True(t, admits(ticket(o, writing), brief(writing)))
	assert.False(t, admits(mover, brief(reading)))
	assert.False(t, admits(ticket(o, writing), brief(facts.Access{Mode: facts.Reads | facts.HoldsView})))
}

func TestAMapIsNotUsedWithoutTheLockWhileAnotherChangesItUnderThat(t *testing.T) {
	o := newObject()
	call := func(mode facts.AccessMode) *Request { return ticket(o, facts.Access{Mode: mode}) }
	const put, get, size = facts.Locks | facts.UsesMap | facts.ChangesMap, facts.Locks | facts.UsesMap, facts.Reads | facts.UsesMap
	assert.False(t, admits(call(put), call(size)))
	assert.False(t, admits(call(size), call(put)))
	assert.True(t, admits(call(put), call(put)))
	assert.True(t, admits(call(get), call(size)))
	assert.True(t, admits(call(put), call(facts.Reads)))
}

func TestAValueThatCanWaitForItselfTakesNoTurn(t *testing.T) {
	mayWait := facts.Access{Mode: facts.Writes | facts.MayWait}
	locked, plain := &Object{Value: new(struct{ mu sync.Mutex })}, &Object{Value: new(int)}
	assert.True(t, admits(ticket(locked, mayWait), ticket(locked, mayWait)))
	assert.False(t, admits(ticket(plain, mayWait), ticket(plain, mayWait)))
}

func TestAResultRacesWithItsSourceOverWhatTheyShare(t *testing.T) {
	const shared, private = 1, 2
	source, result := &Object{Value: new(int)}, &Object{Value: new(int)}
	call := ticket(source, facts.Access{Mode: facts.Returned, Shares: shared})
	require.NoError(t, call.Acquire(nil))
	call.Relate(result)
	call.Release()
	for changes, want := range map[uint64]bool{shared: false, private: true} {
		writer := ticket(source, facts.Access{Mode: facts.Writes, Changes: changes})
		assert.Equal(t, want, admits(writer, ticket(result, facts.Access{Mode: facts.Reads, Reaches: shared | private})))
	}
}
