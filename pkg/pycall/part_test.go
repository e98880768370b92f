package pycall

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

type item struct{ X, Y float64 }

func TestPartsAreFiledOnceAndLeaveNothingBehind(t *testing.T) {
	bodies, byName := make([]item, 40), map[string]item{"a": {}}
	slice := partAt(location{variable: reflect.ValueOf(&bodies).Elem(), link: asField}, nil, false)
	byKey := partAt(location{variable: reflect.ValueOf(&byName).Elem(), link: asField}, nil, false)
	all := []*part{slice, byKey}
	for range 2 {
		for i := range bodies {
			all = append(all, partAt(location{variable: slice.variable.Index(i), link: asElement, parent: slice}, nil, false))
		}
		all = append(all, partAt(location{variable: reflect.ValueOf(byName["a"]), link: asEntry, parent: byKey, key: "a"}, nil, false))
	}
	assert.True(t, slices.Equal(all[2:43], all[43:]), "the same spot has the same part")

	table.Lock()
	defer table.Unlock()
	for _, p := range all {
		p.handle.dropReference()
	}
	assert.Empty(t, byPage)
	assert.Empty(t, byOriginal)
	assert.False(t, slice.handle.slot().live)
}
