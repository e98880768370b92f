package pycall

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
)

type (
	vector  struct{ X, Y float64 }
	wrapper struct{ Only vector }
	body    struct {
		Name  string
		Inner wrapper
		Trail [3]vector
	}
)

func spanTo[T any](p *T) span { return spanAt(reflect.ValueOf(p).Elem()) }

func TestASpanLocatesOnlyWhatLiesInsideIt(t *testing.T) {
	bodies := make([]body, 3)
	all, second := spanOf(reflect.ValueOf(bodies)), &bodies[1]
	for name, test := range map[string]struct {
		outer, inner span
		way          []inset
		found        bool
	}{
		"a subslice":              {all, spanOf(reflect.ValueOf(bodies[1:])), nil, true},
		"a field":                 {all, spanTo(&second.Inner.Only.Y), []inset{{1, true}, {0, true}, {1, true}}, true},
		"part of an array":        {all, spanOf(reflect.ValueOf(second.Trail[1:])), []inset{{2, true}, {1, false}}, true},
		"a struct of equal size":  {spanTo(&second.Inner.Only), spanTo(&second.Inner), nil, false},
		"what reaches past it":    {spanOf(reflect.ValueOf(bodies[:2])), spanOf(reflect.ValueOf(bodies[1:])), nil, false},
		"a variable of elsewhere": {all, spanTo(new(vector)), nil, false},
	} {
		index, way, found := test.outer.locate(test.inner)
		assert.Equal(t, test.found, found, name)
		if found {
			assert.Equal(t, 1, index, name)
			assert.Equal(t, test.way, way, name)
		}
	}
}
