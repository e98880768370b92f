package emit

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
)

func TestQuote(t *testing.T) {
	for text, want := range map[string]string{
		"":              `""`,
		`"""\`:          `"\"\"\"\\"`,
		"a\nb\r\x00":    `"a\nb\r\x00"`,
		"é\u2028\u0080": `"é\u2028\u0080"`,
		"\xff\xc3":      `"\udcff\udcc3"`,
		"\ufffd":        "\"\ufffd\"",
	} {
		assert.Equal(t, want, quote(text), "%q", text)
	}
}

func TestDocstringIndentsAllButEmptyLines(t *testing.T) {
	assert.Equal(t, "\"\"\"a\n\n    b \\\"\"\"\"", docstring(1, "a\n\nb \"\n"))
}

var (
	float   = &analyse.Type{Kind: analyse.Number, Go: "float64", Name: "float"}
	floats  = &analyse.Type{Kind: analyse.Slice, Go: "[]float64", Elem: float}
	tensor  = &analyse.Type{Kind: analyse.Tensor, Go: "*dlpack.Tensor"}
	context = &analyse.Type{Kind: analyse.Context, Go: "context.Context"}
	visitor = &analyse.Type{Kind: analyse.Func, Go: "func()", Signature: &analyse.Signature{}}
)

func TestModeIsTheMostThatAnyPartNeeds(t *testing.T) {
	assert.Equal(t, "pycall.Plain", mode(float))
	assert.Equal(t, "pycall.Lend", mode(&analyse.Type{Kind: analyse.Map, Key: float, Elem: floats}))
	assert.Equal(t, "pycall.Own", mode(floats, &analyse.Type{Kind: analyse.List, Elem: tensor}))
}

func TestATensorIsOwnedWhilePythonMayRun(t *testing.T) {
	fn := &analyse.Function{Instances: []*analyse.Instance{{Signature: &analyse.Signature{Params: []*analyse.Type{floats, visitor}}}}}
	assert.Equal(t, "pycall.Own", paramMode(fn, &analyse.Param{Index: 0}))
}

// module binds func Fit(ctx context.Context, x []float64, rest ...float64) ([]float64, float64, error).
func module() *analyse.Module {
	return &analyse.Module{
		Imports: map[string]string{"pkg0": "example.com/p"},
		Functions: []*analyse.Function{{
			Name: "fit", Key: "fit", Label: "fit()", Doc: "Fit fits.",
			Params: []*analyse.Param{{Name: "x", Index: 1, Written: true, Shape: []string{}}, {Name: "rest", Index: 2}},
			Instances: []*analyse.Instance{{Target: "pkg0.Fit", Signature: &analyse.Signature{
				Params: []*analyse.Type{context, floats, floats}, Results: []*analyse.Type{floats, float},
				Fails: true, Variadic: true,
			}}},
		}},
	}
}

func TestGoCallsTheFunctionWithItsHiddenContext(t *testing.T) {
	source, err := Go(module(), nil)
	require.NoError(t, err)
	for _, want := range []string{
		"a0 := c.Context()", "a1 := codec0.Arg(c, 0)", "a2 := codec0.Arg(c, 1)", "r0, r1, err = pkg0.Fit(a0, a1, a2...)",
		"Written: true, Shape: []string{}",
	} {
		assert.Contains(t, string(source), want)
	}
	assert.NotContains(t, string(source), "pygonum", "a module without matrices must not need gonum")
}

func TestPythonPutsTheSignatureBeforeTheDoc(t *testing.T) {
	source, err := Python(module())
	require.NoError(t, err)
	assert.Contains(t, string(source), `fit($_module, /, x, *rest)\n--\n\nFit fits."`)
}

func TestStubAnnotatesTheElementsOfAVariadic(t *testing.T) {
	stub, err := Stub(module())
	require.NoError(t, err)
	assert.Contains(t, string(stub), "*rest: _typing.SupportsFloat) -> _builtins.tuple[_ext.Tensor, _builtins.float]:")
}
