package pyvalue

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/testdata/calltest"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

var (
	lists = List[[]string](Strings)
	dicts = Map[map[string]int64](Strings, Int64s)
)

// write passes v to a function that may write it. It describes the updates, naming Python's objects by their addresses.
func write[T any](call *calltest.Call, k *pycall.Codec[T], v wire.Value, function func(T)) ([]string, error) {
	err := call.Run(func(c *pycall.Call) { function(k.Arg(c, 0)) }, v)
	var updates []string
	for _, u := range call.Updates() {
		if u.Action == wire.UpdateSet {
			updates = append(updates, show(u.Key)+" = "+show(u.Value))
		} else {
			updates = append(updates, "del "+show(u.Key))
		}
	}
	return updates, err
}

func show(v wire.Value) string {
	switch v.Kind {
	case wire.KindPython:
		return fmt.Sprint("object ", v.Source)
	case wire.KindStr:
		return strconv.Quote(string(v.Bytes()))
	}
	return fmt.Sprint(v.Word)
}

func TestAListGetsWhatGoChanged(t *testing.T) {
	for name, test := range map[string]struct {
		function func([]string)
		want     []string
	}{
		"nothing":         {func([]string) {}, nil},
		"a new item":      {func(s []string) { s[1] = "z" }, []string{`1 = "z"`}},
		"moved items":     {slices.Reverse[[]string], []string{"0 = object 3", "2 = object 1"}},
		"a repeated item": {func(s []string) { s[2] = s[0] }, []string{"2 = object 1"}},
	} {
		call := calltest.New(calltest.Written("s"))
		updates, err := write(call, lists, call.List(call.Str("a"), call.Str("b"), call.Str("c")), test.function)
		require.NoError(t, err, name)
		assert.Equal(t, test.want, updates, name)
	}
}

func TestATupleCannotBeWritten(t *testing.T) {
	call := calltest.New(calltest.Written("s"))
	updates, err := write(call, lists, call.Tuple(call.Str("a")), func(s []string) { s[0] = "z" })
	assert.ErrorContains(t, err, "is read-only; pass a list or a dict")
	assert.Empty(t, updates)
}

func TestAListThatIsPassedTwiceIsOneSlice(t *testing.T) {
	call := calltest.New(calltest.Written("a"), calltest.Written("b"))
	list := call.List(call.Str("a"))
	var a, b []string
	require.NoError(t, call.Run(func(c *pycall.Call) { a, b = lists.Arg(c, 0), lists.Arg(c, 1) }, list, list))
	assert.Same(t, &a[0], &b[0])
}

func TestADictGetsWhatGoChanged(t *testing.T) {
	call := calltest.New(calltest.Written("m"))
	one := wire.IntValue(1)
	dict := call.Dict(call.Str("same"), one, call.Str("changed"), one, call.Str("deleted"), one)
	updates, err := write(call, dicts, dict, func(m map[string]int64) {
		m["changed"] = 2
		delete(m, "deleted")
		m["added"] = 3
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"object 3 = 2", "del object 5", `"added" = 3`}, updates)
}

func TestANaNKeyIsNeitherDeletedNorAddedAgain(t *testing.T) {
	call := calltest.New(calltest.Written("m"))
	dict := call.Dict(calltest.Float(math.NaN()), wire.IntValue(1))
	updates, err := write(call, Map[map[float64]int64](Number[float64](), Int64s), dict, func(map[float64]int64) {})
	require.NoError(t, err)
	assert.Empty(t, updates)
}

func TestKeysThatRoundToOneAreRefused(t *testing.T) {
	call := calltest.New(calltest.Written("m"))
	dict := call.Dict(calltest.Float(1), wire.IntValue(1), calltest.Float(1+1e-12), wire.IntValue(2))
	updates, err := write(call, Map[map[float32]int64](Number[float32](), Int64s), dict, func(map[float32]int64) {})
	assert.EqualError(t, err, "f() argument 'm': two of its keys are the same Go key, 1")
	assert.Empty(t, updates)
}

func TestOnlyItemsThatChangePlacesAreAPermutation(t *testing.T) {
	assert.Equal(t, []int{2, 0, 1}, permutation([]int{0, 1, 2}, []int{8, 7, 7}, []int{7, 7, 8}))
	assert.Nil(t, permutation([]int{0, 1}, []int{8, 9}, []int{7, 8}))
}
