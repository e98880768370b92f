package analyse

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/internal/flow"
)

func load(dir, path string) (*Module, error) {
	program, err := flow.Load(flow.Config{Dir: dir, Path: path})
	if err != nil {
		return nil, err
	}
	return Package(program, "github.com/dlpackgo/dlpackgo/ext")
}

// fromSource analyses a module of one file, p.go.
func fromSource(t *testing.T, source string) (*Module, error) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example.com/p\n\ngo 1.26\n"), 0o666))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "p.go"), []byte(source), 0o666))
	return load(dir, ".")
}

var loadBound = sync.OnceValues(func() (*Module, error) { return load(".", "./testdata/bound") })

func bound(t *testing.T) *Module {
	m, err := loadBound()
	require.NoError(t, err)
	return m
}

func functionOf(t *testing.T, m *Module, name string) *Function {
	at := slices.IndexFunc(m.Functions, func(fn *Function) bool { return fn.Name == name })
	require.GreaterOrEqual(t, at, 0, "%s is not bound:\n%v", name, m.Report)
	return m.Functions[at]
}

// reasons returns the reason in each line of a report, by the name that starts the line.
func reasons(lines []string) map[string]string {
	found := map[string]string{}
	for _, line := range lines {
		name, _, _ := strings.Cut(line, " ")
		_, found[name], _ = strings.Cut(line, "): ")
	}
	return found
}

func TestEachTypeHasItsKind(t *testing.T) {
	var kinds []Kind
	for _, p := range functionOf(t, bound(t), "kinds").Instances[0].Params {
		kinds = append(kinds, p.Kind)
	}
	assert.Equal(t, []Kind{Number, String, Slice, Array, Rows, View, MutView, Tensor, Image, List, Map, Object, Object, Struct, Any}, kinds)
}

func TestKeptAndWrittenParameters(t *testing.T) {
	fn := functionOf(t, bound(t), "flows")
	got := map[string][2]bool{}
	for _, p := range fn.Params {
		got[p.Name] = [2]bool{p.Kept, p.Written && !p.Kept}
	}
	assert.Equal(t, map[string][2]bool{
		"read": {}, "written": {false, true}, "kept": {true, false}, "boxed": {true, false}, "returned": {},
	}, got)
	assert.Equal(t, 1, fn.Params[0].Index, "the context is hidden")
	assert.Equal(t, []string{"bound.stored"}, fn.Writes)
	assert.True(t, fn.Instances[0].Fails)
	assert.Len(t, fn.Instances[0].Results, 2)
}

func TestInstances(t *testing.T) {
	elements := func(name string) (found []string) {
		for _, instance := range functionOf(t, bound(t), name).Instances {
			element := instance.Elements[0]
			found = append(found, element[strings.LastIndex(element, ".")+1:])
		}
		return found
	}
	assert.Equal(t, []string{"float64", "float32"}, elements("floats"))
	assert.Equal(t, []string{"uint16"}, elements("unsigned"), "half floats are no integers")
	assert.Equal(t, []string{"Float16", "BFloat16"}, elements("halves"))
	assert.Equal(t, [][]int{{0, 2}}, functionOf(t, bound(t), "floats").Deciders)
}

func TestSkippedDeclarationsHaveReasons(t *testing.T) {
	assert.Equal(t, map[string]string{
		"Signal":       "it needs no class: its values are converted",
		"Private":      "it has a dlpackgo:skip directive",
		"TakesPrivate": "parameter arg0: bound.Private is skipped",
		"Texts":        "type parameter T is not over element types",
		"Wide":         "its type parameters have more than 256 combinations",
	}, reasons(bound(t).Report.Skipped))
}

func TestAReportWithNothingToSay(t *testing.T) {
	m, err := fromSource(t, "package p\n\nfunc Len(x []int) int { return len(x) }\n")
	require.NoError(t, err)
	assert.Equal(t, "Every exported declaration is bound, and no function keeps an argument.\n", m.Report.String())
}

func TestAnInternalPackageOfAnotherModuleIsRefused(t *testing.T) {
	_, err := load(".", "internal/goarch")
	assert.ErrorContains(t, err, "internal/goarch is internal to another module")
}
