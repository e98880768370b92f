package strided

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
	open := func(v dlpack.MutView[float32]) Window {
		w, ok := WindowOf(v.Tensor())
		require.True(t, ok)
		return w
	}
	first, second := open(table.Index(1, 0)), open(table.Index(1, 1))
	whole := open(table.Transpose())
	lastRow := reflection.SpanOf(reflect.ValueOf(table.Data()[8:]))
	elsewhere := reflection.SpanOf(reflect.ValueOf(make([]float32, 4)))
	for name, test := range map[string]struct {
		spans           []reflection.Span
		windows, shared []Window
	}{
		"alone":           {[]reflection.Span{elsewhere}, []Window{first}, nil},
		"two columns":     {nil, []Window{first, second}, nil},
		"a column twice":  {nil, []Window{first, first}, []Window{first, first}},
		"in a transpose":  {nil, []Window{second, whole}, []Window{second, whole}},
		"crossing a span": {[]reflection.Span{lastRow, elsewhere}, []Window{second}, []Window{second}},
	} {
		assert.ElementsMatch(t, test.shared, SharedWindows(test.spans, test.windows), name)
	}
}
