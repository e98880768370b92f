package handles

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

type item struct{ X, Y float64 }

func partFor(pointer any) *Part {
	return PartAt(Location{Variable: reflect.ValueOf(pointer).Elem(), Link: AsField}, nil, false)
}

func elementOf(slice *Part, i int) *Part {
	return PartAt(Location{Variable: slice.Variable.Index(i), Link: AsElement, Parent: slice}, nil, false)
}

func entryOf(m *Part, key string) *Part {
	entry := m.Variable.MapIndex(reflect.ValueOf(key))
	return PartAt(Location{Variable: entry, Link: AsEntry, Parent: m, Key: key}, nil, false)
}

// held drops a part when the test ends.
func held(t *testing.T, p *Part) *Part {
	t.Cleanup(p.Drop)
	return p
}

func TestPartsAreFiledOnceAndLeaveNothingBehind(t *testing.T) {
	bodies, byName := make([]item, 40), map[string]item{"a": {}}
	slice, byKey := partFor(&bodies), partFor(&byName)
	all := []*Part{slice, byKey}
	for range 2 {
		for i := range bodies {
			all = append(all, elementOf(slice, i))
		}
		all = append(all, entryOf(byKey, "a"))
	}
	assert.True(t, slices.Equal(all[2:43], all[43:]), "the same location has the same part")

	table.Lock()
	defer table.Unlock()
	for _, p := range all {
		p.Handle.dropReference()
	}
	assert.Empty(t, byPage)
	assert.Empty(t, byOriginal)
	assert.False(t, slice.Handle.slot().live)
}

func TestAPartKeepsItsParent(t *testing.T) {
	items := make([]item, 1)
	slice := partFor(&items)
	element := elementOf(slice, 0)
	slice.Drop()
	assert.Same(t, &slice.Object, slice.Handle.Object())
	element.Drop()
	assert.Nil(t, slice.Handle.Object())
}

func TestAnEvictedPartKeepsItsValueAndItsFields(t *testing.T) {
	items := []item{{1, 2}, {3, 4}}
	slice := held(t, partFor(&items))
	first, second := held(t, elementOf(slice, 0)), held(t, elementOf(slice, 1))
	field := held(t, PartAt(Location{Variable: second.Variable.Field(1), Link: AsField, Parent: second}, nil, false))

	copies := EvictParts(reflection.SpanOf(reflect.ValueOf(items[1:])))
	items[1] = item{}

	require.Len(t, copies, 1)
	evicted := second.Value.(*item)
	assert.Equal(t, item{3, 4}, *evicted)
	assert.Same(t, evicted, copies[0].Addr().Interface())
	assert.Nil(t, second.Parent)
	assert.Same(t, &evicted.Y, field.Value)
	assert.Same(t, second, field.Parent)
	assert.Same(t, &items[0], first.Value, "a part outside the span stays")
}

func TestPartsFollowElementsThatMove(t *testing.T) {
	items := []item{{1, 2}, {3, 4}}
	slice := held(t, partFor(&items))
	first := held(t, elementOf(slice, 0))
	identity := first.Identity

	reversed := []item{items[1], items[0]}
	CarryParts(slice, reflection.SpanOf(slice.Variable), func(i int) reflect.Value {
		return reflect.ValueOf(reversed).Index(1 - i)
	})
	items = reversed

	assert.Same(t, &items[1], first.Value)
	assert.Equal(t, reflect.ValueOf(&items[1]).Pointer(), first.Handle.slot().address, "where C looks")
	assert.Equal(t, identity, first.Identity)
	assert.True(t, first.IsCurrent())
	assert.Same(t, first, held(t, elementOf(slice, 1)))
}

func TestAnElementIsLostWhenGoReplacesItsSlice(t *testing.T) {
	items := make([]item, 1)
	element := held(t, elementOf(held(t, partFor(&items)), 0))
	assert.True(t, element.IsCurrent())
	items = slices.Clone(items)
	assert.False(t, element.IsCurrent())
}

func TestAMirrorMergesTheChangesOfBothSides(t *testing.T) {
	byName := map[string]item{"a": {1, 2}}
	entry := held(t, entryOf(held(t, partFor(&byName)), "a"))
	mirrored := entry.Value.(*item)

	byName["a"] = item{10, 2}
	entry.Refresh()
	assert.Equal(t, item{10, 2}, *mirrored)

	mirrored.Y = 20
	byName["a"] = item{11, 2}
	entry.StoreBack()
	assert.Equal(t, item{11, 20}, byName["a"])

	delete(byName, "a")
	mirrored.Y = 21
	entry.StoreBack()
	assert.False(t, entry.IsCurrent())
	assert.Empty(t, byName, "a deleted entry does not come back")
}

func TestAnEvictedEntryHasTheLastValueThatGoGaveIt(t *testing.T) {
	byName := map[string]item{"a": {1, 2}}
	entry := held(t, entryOf(held(t, partFor(&byName)), "a"))
	byName["a"] = item{3, 4}

	EvictEntry(reflect.ValueOf(byName), reflect.ValueOf("a"))
	byName["a"] = item{}
	entry.Refresh()

	assert.Equal(t, &item{3, 4}, entry.Value)
	assert.False(t, entry.HasMirrors())
}

func TestAPendingPartIsMadeOnlyIfSomethingNeedsIt(t *testing.T) {
	items := []item{{1, 2}, {3, 4}, {5, 6}}
	slice := held(t, partFor(&items))
	var all []Handle
	for i := range items {
		h, _ := NewPendingHandle(Location{Variable: slice.Variable.Index(i), Link: AsElement, Parent: slice}, false)
		all = append(all, h)
	}
	drop(all[0])
	assert.Same(t, slice, all[2].Object().Part.Parent)
	assert.Len(t, pending, 1)

	EvictParts(reflection.SpanOf(slice.Variable))
	clear(items)
	assert.Empty(t, pending)
	assert.Equal(t, &item{3, 4}, all[1].Object().Value)

	drop(all[1:]...)
	assert.Equal(t, 1, slice.refs)
}
