package handles

import (
	"reflect"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// drop releases handles without asking C to list later ones, which would start a timer.
func drop(all ...Handle) {
	table.Lock()
	defer table.Unlock()
	for _, h := range all {
		h.dropReference()
	}
}

func TestAHandleHasOneObject(t *testing.T) {
	value := new(item)
	h := New(value, true)
	defer drop(h)
	o := h.Object()
	assert.Same(t, value, o.Value)
	assert.True(t, o.ByValue)
	assert.Same(t, o, h.Object())
}

func TestAStaleHandleDoesNotFindTheNextValueOfItsSlot(t *testing.T) {
	stale := New("old", false)
	require.NotNil(t, stale.Object())
	drop(stale)
	assert.Nil(t, stale.Object())

	fresh := New("new", false)
	defer drop(fresh)
	assert.Equal(t, stale.index(), fresh.index())
	assert.Equal(t, stale.serial()+1, fresh.serial())
	assert.Nil(t, stale.Object(), "before the new object is made")
	assert.Equal(t, "new", fresh.Object().Value)
	assert.Nil(t, stale.Object(), "after it is made")
}

func TestSlotsStayInPlaceAsTheTableGrows(t *testing.T) {
	all := []Handle{New(0, false)}
	word := all[0].AddressWord()
	for i := 1; i < 3*chunkSlots; i++ {
		all = append(all, New(i, false))
	}
	defer drop(all...)
	assert.Equal(t, word, all[0].AddressWord())
	for i, h := range all {
		require.Equal(t, i, h.Object().Value)
	}
}

func TestBatchesGiveEachValueAHandle(t *testing.T) {
	for _, n := range []int{0, 1, batchSize, batchSize + 1, 3*batchSize - 1} {
		var all []Handle
		InBatches(n, func(i int) { all = append(all, NewLocked(i, false)) })
		require.Len(t, all, n)
		for i, h := range all {
			require.Equal(t, i, h.Object().Value)
		}
		drop(all...)
	}
}

func TestABatchThatFailsUnlocksTheTable(t *testing.T) {
	assert.Panics(t, func() { InBatches(1, func(int) { panic("no memory") }) })
	require.True(t, table.TryLock())
	table.Unlock()
}

func TestOnFreeFollowsTheRelease(t *testing.T) {
	h := New(new(item), false)
	freed := make(chan struct{})
	h.Object().OnFree = func() { close(freed) }
	drop(h)
	<-freed
	assert.Nil(t, h.slot().value)
}

func TestCFindsAStructThatHasMoved(t *testing.T) {
	from, to := reflect.ValueOf(new(item)), reflect.ValueOf(new(item))
	h := NewMovableHandle(from, false)
	defer drop(h)
	word := core.At[uintptr](h.AddressWord())
	assert.Equal(t, from.Pointer(), *word)
	h.Object().MoveTo(to)
	assert.Equal(t, to.Pointer(), *word)
	assert.Same(t, to.Interface(), h.Object().Value)
}

func TestHandlesThatCHasListedAreReleasedTogether(t *testing.T) {
	list := wire.Dropped()
	all := []Handle{New(1, false), New(2, false)}
	for _, h := range all {
		list.Handles[list.Listed.Load()%uint32(len(list.Handles))] = uint64(h)
		list.Listed.Add(1)
	}
	require.True(t, HasPendingReleases())
	ReleasePending()
	assert.False(t, HasPendingReleases())
	assert.Nil(t, all[0].Object())
	assert.Nil(t, all[1].Object())
}

func TestMutexInFollowsPointersAndUnexportedFields(t *testing.T) {
	type state struct{ mu sync.Mutex }
	type outer struct {
		count int
		state *state
	}
	value := &outer{count: 1}
	h := New(value, false)
	defer drop(h)
	assert.Nil(t, MutexIn(h.Object(), []int{1, 0}), "behind a nil pointer")
	assert.Nil(t, MutexIn(h.Object(), []int{0}), "a field of another type")
	value.state = new(state)
	assert.Same(t, &value.state.mu, MutexIn(h.Object(), []int{1, 0}).Lock)
}
