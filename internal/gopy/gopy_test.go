package gopy

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
	"github.com/dlpackgo/dlpackgo/internal/emit"
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

func module() *analyse.Extension {
	m := new(analyse.Module)
	for i, name := range []string{"A", "B", "C", "D", "Level"} {
		m.Classes = append(m.Classes, &analyse.Class{
			Kind: analyse.Struct, Name: name, Ident: name, Go: "pkg0.Go" + name, Number: 10 + i, Module: m,
			Constructor: new(analyse.Function),
		})
	}
	level := m.Classes[4]
	low := &analyse.Constant{Name: "Low", Type: "int", Literal: "-1", Class: level, IsGopys: true}
	level.Kind = analyse.Enum
	level.Plain = &analyse.Type{Mapping: mapping.Int}
	level.Constants = []*analyse.Constant{low}
	m.Constants = []*analyse.Constant{low, {Name: "On", Type: "bool", Literal: "true"}}
	return &analyse.Extension{
		Imports: map[string]string{"pkg0": "example.com/p"},
		Modules: []*analyse.Module{m},
		Classes: m.Classes,
	}
}

func run(t *testing.T, python string) (Output, error) {
	modules, err := emit.Python(module(), emit.Distribution{Name: "p"})
	require.NoError(t, err)
	return Run(module(), "example.com/build/ext", [][]byte{modules[0].Python}, python)
}

// The tests need a python3 that has pybindgen, as the one that make puts on the path has.
func TestOutput(t *testing.T) {
	stdout := os.Stdout
	out, err := run(t, "python3")
	require.NoError(t, err)
	assert.Same(t, stdout, os.Stdout)

	assert.Contains(t, string(out.Main["view/view.go"]), "type T10 = pkg0.GoA")
	assert.Contains(t, string(out.Main["ext.go"]), "func "+Constructor(module().Classes[0])+"()")
	assert.NotContains(t, string(out.Main["ext.go"]), "//export")
	assert.Contains(t, string(out.Main["ext.c"]), "dlg_module_init(m)")
	lines := []string{"class A(_objects.GoObject):", "class Level(_enums.IntEnum):", "Low = -1", "On = True"}
	for _, want := range lines {
		assert.Contains(t, string(out.Python[0]), want)
	}
	assert.NotContains(t, string(out.Python[0]), "chdir")
	assert.NotContains(t, string(out.Python[0]), "Low = ...", "gopy's member takes the place that is left for it")

	again, err := run(t, "python3")
	require.NoError(t, err)
	assert.Equal(t, out, again, "two runs, in two temporary directories")
}

func TestAMissingInterpreterIsAnError(t *testing.T) {
	stdout := os.Stdout
	_, err := run(t, filepath.Join(t.TempDir(), "python"))
	assert.ErrorContains(t, err, "gopy")
	assert.Same(t, stdout, os.Stdout)
}
