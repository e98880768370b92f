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
	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

func load(dir, path string, directives ...string) (*Extension, error) {
	program, err := flow.Load(dir, os.Environ(), []string{path})
	if err != nil {
		return nil, err
	}
	extension, err := Packages(program, Options{From: "github.com/dlpackgo/dlpackgo/ext", Directives: directives})
	if len(program.Faults) > 0 {
		panic(program.Faults)
	}
	return extension, err
}

// fromSource analyses a module of one file, p.go.
func fromSource(t *testing.T, source string, directives ...string) (*Extension, error) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example.com/p\n\ngo 1.26\n"), 0o666))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "p.go"), []byte(source), 0o666))
	return load(dir, ".", directives...)
}

var loadBound = sync.OnceValues(func() (*Extension, error) { return load(".", "./testdata/bound") })

func bound(t *testing.T) *Extension {
	m, err := loadBound()
	require.NoError(t, err)
	return m
}

func functionOf(t *testing.T, m *Extension, name string) *Function {
	at := slices.IndexFunc(m.Modules[0].Functions, func(fn *Function) bool { return fn.Name == name })
	require.GreaterOrEqual(t, at, 0, "%s is not bound:\n%v", name, m.Report)
	return m.Modules[0].Functions[at]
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
	var kinds []*mapping.Mapping
	for _, p := range functionOf(t, bound(t), "kinds").Instances[0].Params {
		kinds = append(kinds, p.Mapping)
	}
	assert.Equal(t, []*mapping.Mapping{
		mapping.Int, mapping.String, mapping.Slice, mapping.Array, mapping.Rows,
		mapping.ReadView, mapping.MutView, mapping.Tensor,
		mapping.Image, mapping.List, mapping.Map, mapping.Pointer, mapping.Interface, mapping.Struct, mapping.Any,
	}, kinds)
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
	assert.Equal(t, []string{"bound.stored"}, fn.Settings.Changes)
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
	assert.Equal(t, [][]int{{0, 2}}, functionOf(t, bound(t), "floats").InferredFrom)
}

func TestSkippedDeclarationsHaveReasons(t *testing.T) {
	assert.Equal(t, map[string]string{
		"Private":      "it has a dlpackgo:skip directive",
		"TakesPrivate": "parameter arg0: bound.Private is skipped; wrap it in a package of your own, and bind both",
	}, reasons(bound(t).Report.Skipped()))
}

func TestWhatNoDTypeDecidesNeedsASubscript(t *testing.T) {
	sizes := map[string]int{}
	for _, decl := range bound(t).Modules[0].Generics {
		sizes[decl.Name] = len(decl.Members)
	}
	assert.Equal(t, map[string]int{"texts": 1, "wide": 27}, sizes)
}

func TestNamesGoToTypesThenFunctionsThenVariables(t *testing.T) {
	m, err := fromSource(t, `package p

import "image"

type Point float64
type T struct {
	HTTPPort *int
	HttpPort int
}

func HTTPGet(<-chan int)  {}
func HttpGet(image.Point) {}

var Hook func()

func Hook_() {}
`)
	require.NoError(t, err)
	targets := map[string]string{}
	for _, fn := range m.AllFunctions() {
		_, targets[fn.Key], _ = strings.Cut("."+fn.Instances[0].Target, "pkg0.")
		if fn.Class != nil {
			targets[fn.Key] = fn.Instances[0].Target
		}
	}
	assert.Subset(t, targets, map[string]string{
		"http_get": "HTTPGet", "http_get_": "HttpGet", "T.http_port": "HTTPPort", "T.http_port_": "HttpPort",
		"hook": "Hook", "hook_": "Hook_", "ImagePoint.x": "X",
	})
}

func TestDTypesChooseWheneverArgumentsShowThem(t *testing.T) {
	m, err := fromSource(t, `package p

import "iter"

type Box[T any] struct{ V T }

func Sum[T int | float64](x []T, skip *int, done <-chan bool) (sum T) { return sum }
func Total[T int | float64](x iter.Seq[T]) (sum T)                    { return sum }
func Wrap[T any](x T) *Box[T]                                         { return nil }
`)
	require.NoError(t, err)
	require.Len(t, m.Modules[0].Functions, 1)
	assert.Equal(t, [][]int{{0}}, m.Modules[0].Functions[0].InferredFrom)
	var generics []string
	for _, decl := range m.Modules[0].Generics {
		generics = append(generics, decl.Name)
	}
	assert.Equal(t, []string{"Box", "total", "wrap"}, generics)
}

func TestDirectivesFromOutside(t *testing.T) {
	const source = `package p

type T struct{ x []int }

func (t *T) Keep(x, y []int) { t.x = x }
func Keep(n int)             {}
func Gone()                  {}
`
	m, err := fromSource(t, source, "*Keep borrow x z", "p.T.Keep copy y", "G* skip")
	require.NoError(t, err)
	params := m.Classes[0].Methods[0].Params
	assert.Equal(t, []bool{false, true}, []bool{params[1].Kept, params[2].Copy})
	assert.Contains(t, reasons(m.Report.Skipped()), "Gone")

	for directive, want := range map[string]string{
		"T.keep borrow x":   "no bound Func or Type.Method matches T.keep",
		"T.Keep borrow x z": `T.Keep: dlpackgo:borrow: the function has no parameter "z"`,
		"* returns array":   "applies nowhere",
		"Keep":              "want 'GLOB TEXT'",
		"[ skip":            "syntax error in pattern",
		"Keep borow n":      "unknown directive",
	} {
		_, err := fromSource(t, source, directive)
		assert.ErrorContains(t, err, want, directive)
	}
}

func TestAReportWithNothingToSay(t *testing.T) {
	m, err := fromSource(t, "package p\n\nfunc Len(x []int) int { return len(x) }\n")
	require.NoError(t, err)
	assert.Equal(t, "Bound 1 of 1 exported functions and methods; 0 skipped.\n", m.Report.String())
}

func TestAnInternalPackageOfAnotherModuleIsRefused(t *testing.T) {
	_, err := load(".", "internal/goarch")
	assert.ErrorContains(t, err, "internal/goarch is internal to another module")
}
