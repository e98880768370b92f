package pycompare

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

type node struct {
	Number float64
	Items  []string
	Counts map[string]int
	When   time.Time
	Boxed  any
	Next   *node
}

// A handle has an unexported field, so pointers to it compare by address.
type handle struct{ id int }

// A word has an Equal method that ignores case.
type word struct{ Text string }

func (w word) Equal(other word) bool { return strings.EqualFold(w.Text, other.Text) }

func TestStructsCompareByContent(t *testing.T) {
	noon := time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)
	shared := &handle{1}
	for name, test := range map[string]struct {
		a, b node
		want bool
	}{
		"nil and empty":  {node{}, node{Items: []string{}, Counts: map[string]int{}}, true},
		"the two zeros":  {node{}, node{Number: math.Copysign(0, -1)}, true},
		"NaNs":           {node{Number: math.NaN()}, node{Number: math.NaN()}, false},
		"other items":    {node{Items: []string{"a"}}, node{Items: []string{"b"}}, false},
		"other keys":     {node{Counts: map[string]int{"a": 0}}, node{Counts: map[string]int{"b": 0}}, false},
		"other zones":    {node{When: noon}, node{When: noon.In(time.FixedZone("", 3600))}, true},
		"other types":    {node{Boxed: 1}, node{Boxed: int64(1)}, false},
		"Equal method":   {node{Boxed: word{"go"}}, node{Boxed: word{"GO"}}, true},
		"equal pointees": {node{Next: &node{Number: 1}}, node{Next: &node{Number: 1}}, true},
		"other pointees": {node{Next: &node{Number: 1}}, node{Next: &node{Number: 2}}, false},
		"one handle":     {node{Boxed: shared}, node{Boxed: shared}, true},
		"two handles":    {node{Boxed: shared}, node{Boxed: &handle{shared.id}}, false},
	} {
		assert.Equal(t, test.want, Equal(&test.a, &test.b), name)
		if test.want {
			assert.Equal(t, Hash(&test.a), Hash(&test.b), name)
		}
	}
}

func TestCyclesCompare(t *testing.T) {
	a, b := &node{Number: 1}, &node{Number: 1}
	a.Next = a
	b.Next = &node{Number: 1, Next: b}
	assert.True(t, Equal(a, b))
	b.Next.Number = 2
	assert.False(t, Equal(a, b))
}

func TestViewsCompareByElements(t *testing.T) {
	type holder struct{ V dlpack.MutView[int32] }
	packed, column := dlpack.Make[int32](2), dlpack.Make[int32](2, 2).Index(1, 0)
	packed.Fill(7)
	assert.False(t, Equal(&holder{packed}, &holder{column}))
	column.Fill(7)
	assert.True(t, Equal(&holder{packed}, &holder{column}))
}

func TestAPointerThatKeysAMapComparesByAddress(t *testing.T) {
	type key struct{ N int }
	type holder struct{ Key *key }
	ComparedByPointer[key]()
	assert.False(t, Equal(&holder{&key{1}}, &holder{&key{1}}))
}

func TestAHashFollowsTheFields(t *testing.T) {
	assert.NotEqual(t, Hash(&node{Number: 1}), Hash(&node{Number: 2}))
	nan := &node{Number: math.NaN()}
	first := Hash(nan)
	assert.Equal(t, first, Hash(nan))
}
