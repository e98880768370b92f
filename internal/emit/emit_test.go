package emit

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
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
	float   = &analyse.Type{Mapping: mapping.Float, Go: "float64"}
	floats  = &analyse.Type{Mapping: mapping.Slice, Go: "[]float64", Elem: float}
	tensor  = &analyse.Type{Mapping: mapping.Tensor, Go: "*dlpack.Tensor"}
	context = &analyse.Type{Mapping: mapping.Context, Go: "context.Context"}
)

// extension binds func Fit(ctx context.Context, x *dlpack.Tensor, rest ...float64) (*dlpack.Tensor, float64, error).
func extension() *analyse.Extension {
	return &analyse.Extension{Imports: map[string]string{"pkg0": "example.com/p"}, Modules: []*analyse.Module{{
		Functions: []*analyse.Function{{
			Name: "fit", Doc: "Fit fits.", Function: facts.Function{Key: "fit", Label: "fit()", Variadic: true},
			Params: []*analyse.Param{
				{Index: 1, Param: facts.Param{
					Name:       "x",
					Usage:      facts.Usage{Written: true},
					Constraint: facts.Constraint{Shape: []string{}},
				}},
				{Index: 2, Param: facts.Param{Name: "rest"}},
			},
			Instances: []*analyse.Instance{{Target: "pkg0.Fit", Signature: &analyse.Signature{
				Params: []*analyse.Type{context, tensor, floats}, Results: []*analyse.Type{tensor, float},
				Fails: true, Variadic: true,
			}}},
		}},
	}}}
}

func TestGoCallsTheFunctionWithItsHiddenContext(t *testing.T) {
	files, err := Go(extension(), nil)
	source := files["calls.go"]
	require.NoError(t, err)
	for _, want := range []string{
		"a0 := c.Context()", "a1 := codec0.Arg(c, 0)", "a2 := codec1.Arg(c, 1)",
		"r0, r1, err = pkg0.Fit(a0, a1, a2...)",
		"Usage: facts.Usage{Written: true}, Constraint: facts.Constraint{Shape: []string{}}",
	} {
		assert.Contains(t, string(source), want)
	}
	assert.NotContains(t, string(source), "pygonum", "a module without matrices must not need gonum")
}

func TestGoLinksTheZonesOnlyForAModuleWithTimes(t *testing.T) {
	e := extension()
	for _, hasTimes := range []bool{false, true} {
		if hasTimes {
			e.Used = map[*mapping.Mapping]bool{mapping.Time: true}
		}
		files, err := Go(e, nil)
		require.NoError(t, err)
		assert.Equal(t, hasTimes, strings.Contains(string(files["calls.go"]), `_ "time/tzdata"`))
	}
}

func TestPythonPutsTheSignatureBeforeTheDoc(t *testing.T) {
	modules, err := Python(extension(), Distribution{Name: "p"})
	require.NoError(t, err)
	assert.Contains(t, string(modules[0].Python), `fit($_module, /, x, *rest)\n--\n\nFit fits."`)
}

func TestStubAnnotatesTheElementsOfAVariadic(t *testing.T) {
	modules, err := Python(extension(), Distribution{Name: "p"})
	require.NoError(t, err)
	want := "*rest: SupportsFloat) -> tuple[Any, float]:"
	assert.Contains(t, string(modules[0].Stub), want)
}

// linked returns the packages below pycall that the generated code imports.
func linked(t *testing.T, e *analyse.Extension) []string {
	files, err := Go(e, func(*analyse.Class) string { return "newT" })
	require.NoError(t, err)
	var names []string
	for _, match := range regexp.MustCompile(`/pycall/(py\w+)"`).FindAllSubmatch(files["calls.go"], -1) {
		names = append(names, string(match[1]))
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func TestOnlyTheFeaturesThatAModuleUsesAreLinked(t *testing.T) {
	assert.Equal(t, []string{"pyinspect", "pytensor", "pyvalue"}, linked(t, extension()))

	withOperator := extension()
	withOperator.Modules[0].Functions[0].Operator = new(analyse.Operator)
	assert.Equal(t, []string{"pyinspect", "pytensor", "pyvalue", "pyxla"}, linked(t, withOperator))

	withLog := extension()
	withLog.HasLog = true
	assert.Equal(t, []string{"pyinspect", "pylog", "pytensor", "pyvalue"}, linked(t, withLog))
}

func TestAStructThatCannotBePickledCanStillBeUnpickled(t *testing.T) {
	e := extension()
	class := &analyse.Class{Kind: analyse.Struct, Go: "pkg0.T", Number: facts.FirstClass}
	class.Constructor = &analyse.Function{Action: analyse.Construct, Class: class}
	e.Classes = []*analyse.Class{class}
	assert.Contains(t, linked(t, e), "pypickle")
}

func TestAStubQualifiesOnlyTheNamesThatAreHidden(t *testing.T) {
	imports := newStubImports(module{Module: &analyse.Module{}, Extension: &analyse.Extension{}})
	body := imports.shorten(`def list(path: _ext._Text) -> _builtins.list[_typing.Any]:
    """Its \"_builtins.str\" is text.

class Any"""

class M:
    def bytes(self) -> _builtins.bytes: ...

def typing(x: _builtins.bytes, y: _ext._Iterator[_abc.Iterator]) -> _typing.Self: ...

class Self: ...`)
	assert.Equal(t, `def list(path: str | PathLike[str]) -> builtins.list[Any]:
    """Its \"_builtins.str\" is text.

class Any"""

class M:
    def bytes(self) -> builtins.bytes: ...

def typing(x: bytes, y: GoIterator[Iterator]) -> _typing.Self: ...

class Self: ...`, body)
	assert.Equal(t, []string{
		"import typing as _typing", "import builtins", "from ._ext import _Iterator as GoIterator",
		"from collections.abc import Iterator", "from os import PathLike", "from typing import Any",
	}, imports.statements())
}

func TestDeprecated(t *testing.T) {
	assert.Equal(t, "@_typing_extensions.deprecated(\"Use \\\"New\\\" now.\")\n    ",
		deprecated(1, "Old is old.\n\nDeprecated: Use \"New\"\nnow.\n\nMore."))
	assert.Empty(t, deprecated(0, "It says Deprecated: in passing."))
}
