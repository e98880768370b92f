package pycall

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

func TestOnlyWindowsWithSomethingInCommonAreShared(t *testing.T) {
	table := dlpack.Make[float32](3, 4)
	open := func(v dlpack.MutView[float32]) window {
		w, ok := windowOf(v.Tensor())
		require.True(t, ok)
		return w
	}
	first, second, whole := open(table.Index(1, 0)), open(table.Index(1, 1)), open(table.Transpose())
	lastRow, elsewhere := reflection.SpanOf(reflect.ValueOf(table.Data()[8:])), reflection.SpanOf(reflect.ValueOf(make([]float32, 4)))
	for name, test := range map[string]struct {
		spans           []reflection.Span
		windows, shared []window
	}{
		"alone":           {[]reflection.Span{elsewhere}, []window{first}, nil},
		"two columns":     {nil, []window{first, second}, nil},
		"a column twice":  {nil, []window{first, first}, []window{first, first}},
		"in a transpose":  {nil, []window{second, whole}, []window{second, whole}},
		"crossing a span": {[]reflection.Span{lastRow, elsewhere}, []window{second}, []window{second}},
	} {
		assert.ElementsMatch(t, test.shared, sharedWindows(test.spans, test.windows), name)
	}
}
