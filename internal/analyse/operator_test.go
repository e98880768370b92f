package analyse

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatDoesNotFitAnOperatorFailsTheBuild(t *testing.T) {
	// Each has a directive, the signature of F, that of G, and the error.
	faults := [][4]string{
		{"parallel", "(x []float32) float32", "()",
			"parallel needs a function that takes arrays for its numbers, or takes columns"},
		{"returns shape=(m,)", "(x []float32) []float32", "()", "m is no integer parameter, and is in no dlpackgo:arg"},
		{"returns shape=(x,)", "(x float64) []float32", "()", "x is no integer parameter"},
		{"returns shape=(2,)", "(x []float32) float32", "()", "no result that is a tensor is left"},
		{"returns shape=(2,)", "() (a, b []float32)", "()", "needs a dlpackgo:returns shape= for each result"},
		{"returns shape=(2,)", "() [3]float32", "()", "a [3]float32 has the shape (3)"},
		{"returns shape=(2,)", "() [][]float32", "()", "a [][]float32 has the shape (_,_)"},
		{"returns shape=(_,_)", "() []float32", "()", "decides only one _"},
		{"backward Missing", "(x []float32) float32", "()", "Missing is not exported beside it"},
		{"backward G# G#", "(x []float32) float32", "()", "names one function"},
		{"backward G#", "(s string) string", "()", "it has no tensor"},
		{"backward G#", "(x []int) float32", "(x []int, g float32)", "has nothing to do"},
		{"backward G#", "(x []float32) float32", "(x []float32) []float32",
			"must take the 1 arguments and then 1 gradients"},
		{"backward G#", "(x, y []float32) float32", "(x, y []float32, g float32) []float32", "must return 2 gradients"},
		{"backward G#", "(x []float32) float32", "(x []float32, g float64) []float32",
			"must take a float32 as 'g', not a float64"},
		{"backward G#", "(x []float32) float32", "(x []float32, g float32) []float64",
			"must return a tensor of float32 as gradient 1"},
		{"backward G#", "[T float32 | float64](x T) T", "(x, g float64) float64", "must take a float32 as 'x'"},
	}
	source := "package p\n"
	for i, fault := range faults {
		text := fmt.Sprintf("//dlpackgo:%s\nfunc F#%s { panic(0) }\nfunc G#%s { panic(0) }\n",
			fault[0], fault[1], fault[2])
		source += strings.ReplaceAll(text, "#", fmt.Sprint(i))
	}
	_, err := fromSource(t, source)
	require.Error(t, err)
	lines := strings.Split(err.Error(), "\n")
	for i, fault := range faults {
		assert.Regexp(t, fmt.Sprintf(`p\.go:(%d|%d):\d+: .*\Q%s\E`, 2+3*i, 3+3*i, fault[3]), err.Error())
	}
	assert.Len(t, lines, len(faults))
}

func TestOnlyMemoryThatNothingElseReachesIsNew(t *testing.T) {
	bodies := map[string]bool{
		"return make([]int, 2), make([]int, 2)":                      true,
		"return append([]int(nil), x...), nil":                       true,
		"return x, nil":                                              false,
		"return append(x, 1), nil":                                   false,
		"return table, nil":                                          false,
		"a = make([]int, 2); return a, a[1:]":                        false,
		"table = make([]int, 2); return nil, table":                  false,
		"a = make([]int, 2); s.last = a; return":                     false,
		"return s.last, nil":                                         false,
		"c := make([]int, 2); go func() { c[0]++ }(); return c, nil": false,
	}
	source, names := "package p\nvar table = []int{1, 2}\ntype S struct{ last []int }\n", map[string]string{}
	for body := range bodies {
		names[body] = fmt.Sprint("f", len(names))
		source += fmt.Sprintf("//dlpackgo:returns shape=(2) shape=(2)\nfunc %s(x []int, s *S) (a, b []int) { %s }\n",
			strings.ToUpper(names[body]), body)
	}
	m, err := fromSource(t, source)
	require.NoError(t, err)
	for body, isNew := range bodies {
		assert.Equal(t, isNew, functionOf(t, m, names[body]).Operator.GivesNew, body)
	}
}

func TestAnOperatorHasTheDTypesOfEachInstanceAndItsShapes(t *testing.T) {
	m, err := fromSource(t, `package p
//dlpackgo:returns shape=x shape=(n,2)
func F[T float32 | float64](x, out []T, n int, mode string) (a, b []T) { out[0] = 1; return }
`)
	require.NoError(t, err)
	floats := []string{"float64", "float32"}
	assert.Equal(t, &Operator{
		Params: []Operand{
			{Kind: "tensor", DTypes: floats},
			{Kind: "written", DTypes: floats},
			{Kind: "number", DTypes: []string{"int64", "int64"}},
			{Kind: "str", DTypes: []string{"", ""}},
		},
		Results: []Operand{
			{Kind: "tensor", DTypes: floats, ShapeOf: "x"},
			{Kind: "tensor", DTypes: floats, Shape: []string{"n", "2"}},
		},
		GivesNew: true,
	}, functionOf(t, m, "f").Operator)
}
