package reflection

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

func spanTo[T any](p *T) Span { return SpanAt(reflect.ValueOf(p).Elem()) }

func spanOver(slice any) Span { return SpanOf(reflect.ValueOf(slice)) }

func TestASpanLocatesOnlyWhatLiesInsideIt(t *testing.T) {
	bodies := make([]body, 3)
	all, second := SpanOf(reflect.ValueOf(bodies)), &bodies[1]
	for name, test := range map[string]struct {
		outer, inner Span
		way          []Inset
		found        bool
	}{
		"a subslice":              {all, spanOver(bodies[1:]), nil, true},
		"a field":                 {all, spanTo(&second.Inner.Only.Y), []Inset{{1, true}, {0, true}, {1, true}}, true},
		"part of an array":        {all, spanOver(second.Trail[1:]), []Inset{{2, true}, {1, false}}, true},
		"a struct of equal size":  {spanTo(&second.Inner.Only), spanTo(&second.Inner), nil, false},
		"what reaches past it":    {spanOver(bodies[:2]), spanOver(bodies[1:]), nil, false},
		"a variable of elsewhere": {all, spanTo(new(vector)), nil, false},
	} {
		index, way, found := test.outer.Locate(test.inner)
		assert.Equal(t, test.found, found, name)
		if found {
			assert.Equal(t, 1, index, name)
			assert.Equal(t, test.way, way, name)
		}
	}
}
