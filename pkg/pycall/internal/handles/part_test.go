package handles

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

type item struct{ X, Y float64 }

func TestPartsAreFiledOnceAndLeaveNothingBehind(t *testing.T) {
	bodies, byName := make([]item, 40), map[string]item{"a": {}}
	slice := PartAt(Location{Variable: reflect.ValueOf(&bodies).Elem(), Link: AsField}, nil, false)
	byKey := PartAt(Location{Variable: reflect.ValueOf(&byName).Elem(), Link: AsField}, nil, false)
	all := []*Part{slice, byKey}
	for range 2 {
		for i := range bodies {
			all = append(all, PartAt(Location{Variable: slice.Variable.Index(i), Link: AsElement, Parent: slice}, nil, false))
		}
		all = append(all, PartAt(Location{Variable: reflect.ValueOf(byName["a"]), Link: AsEntry, Parent: byKey, Key: "a"}, nil, false))
	}
	assert.True(t, slices.Equal(all[2:43], all[43:]), "the same spot has the same part")

	table.Lock()
	defer table.Unlock()
	for _, p := range all {
		p.Handle.dropReference()
	}
	assert.Empty(t, byPage)
	assert.Empty(t, byOriginal)
	assert.False(t, slice.Handle.slot().live)
}
