package pyobject

import (
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/testdata/calltest"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// asAny returns what an any makes of v.
func asAny(t *testing.T, v wire.Value) (x any) {
	t.Helper()
	require.NoError(t, calltest.New(calltest.Read("x")).Run(func(c *pycall.Call) { x = Any[any]().Arg(c, 0) }, v))
	return x
}

func TestAPythonValueDecidesItsTypeInAnAny(t *testing.T) {
	values := calltest.New()
	one := wire.IntValue(1)
	assert.Equal(t, []any{1, 0.5, nil}, asAny(t, values.List(one, calltest.Float(0.5), wire.Value{})))
	assert.Equal(t, map[string]any{"a": 1}, asAny(t, values.Dict(values.Str("a"), one)))
	assert.Equal(t, map[any]any{[2]any{1, 1}: 1}, asAny(t, values.Dict(values.Tuple(one, one), one)))
	assert.Equal(t, [][]int32{{1, 3}, {2, 4}}, asAny(t, calltest.Tensor(values, []int32{1, 2, 3, 4}, 2, 2, 1, 2)))
}

func TestOnlyLaterOccurrencesOfAContainerAreRepeats(t *testing.T) {
	inner := []string{"a", "b"}
	assert.Zero(t, repeatsIn(reflect.ValueOf([]any{inner, slices.Clone(inner)})))
	assert.Equal(t, 2*(wire.ContainerCost+2), repeatsIn(reflect.ValueOf([]any{inner, inner, inner})))
}

func TestOnlyPlainDataCrossesAFork(t *testing.T) {
	type tree struct {
		sync.Mutex
		Name     string
		Children []tree
	}
	for typ, want := range map[reflect.Type]bool{
		reflect.TypeFor[tree]():                       true,
		reflect.TypeFor[struct{ P *int }]():           false,
		reflect.TypeFor[struct{ M map[int]int }]():    false,
		reflect.TypeFor[struct{ Address uintptr }]():  false,
		reflect.TypeFor[struct{ W sync.WaitGroup }](): false,
	} {
		assert.Equal(t, want, crossesFork(typ, map[reflect.Type]bool{}), typ)
	}
}
