package flow

import (
	"fmt"
	"go/ast"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/contract"
	"github.com/dlpackgo/dlpackgo/internal/flow/memo"
	"github.com/dlpackgo/dlpackgo/internal/gotypes"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

const testdata = "github.com/dlpackgo/dlpackgo/internal/flow/testdata/"

func load(t testing.TB, path string) *Program {
	t.Helper()
	p, err := Load(".", os.Environ(), []string{path})
	require.NoError(t, err)
	return faultless(t, p)
}

// faultless makes the test fail if the analysis panics, though it then gives the cautious answer.
func faultless(t testing.TB, p *Program) *Program {
	t.Cleanup(func() { assert.Empty(t, p.Faults) })
	return p
}

// summaryOf summarises a function or method. Type parameters become float32.
func summaryOf(t testing.TB, p *Program, fn *types.Func) Summary {
	t.Helper()
	float32s := func(n int) (args []types.Type) {
		for range n {
			args = append(args, types.Typ[types.Float32])
		}
		return args
	}
	sig := fn.Signature()
	if sig.Recv() == nil {
		return p.Function(fn, float32s(sig.TypeParams().Len()))
	}
	recv := gotypes.NameOf(sig.Recv().Type()).Type()
	if n := sig.RecvTypeParams().Len(); n > 0 {
		var err error
		recv, err = types.Instantiate(nil, recv, float32s(n), true)
		require.NoError(t, err)
	}
	return p.Method(types.NewPointer(recv), fn.Name())
}

func lookup(p *Program, name string) types.Object { return p.Roots[0].Types.Scope().Lookup(name) }

func summaryNamed(t testing.TB, p *Program, name string) Summary {
	t.Helper()
	return summaryOf(t, p, lookup(p, name).(*types.Func))
}

// exported returns the exported functions of the package, and the exported methods of its exported types.
func exported(p *Program) (fns []*types.Func, docs []string) {
	for _, file := range p.Roots[0].Syntax {
		for _, decl := range file.Decls {
			decl, ok := decl.(*ast.FuncDecl)
			if !ok || !decl.Name.IsExported() {
				continue
			}
			fn := p.Roots[0].TypesInfo.Defs[decl.Name].(*types.Func)
			if recv := fn.Signature().Recv(); recv == nil || gotypes.NameOf(recv.Type()).Exported() {
				fns = append(fns, fn)
				docs = append(docs, decl.Doc.Text())
			}
		}
	}
	return fns, docs
}

// verdict writes a summary as a "want" comment does: "x:kept,written,r0 f:fresh".
func verdict(fn *types.Func, s Summary) []string {
	var words []string
	for i, param := range s.Params {
		var facts []string
		if param.Kept != "" {
			facts = append(facts, "kept")
		}
		if param.Written != "" {
			facts = append(facts, "written")
		}
		if param.WrittenBySequence {
			facts = append(facts, "stepped")
		}
		if param.KeepsArrow != "" {
			facts = append(facts, "copied")
		}
		for _, result := range param.Results {
			facts = append(facts, fmt.Sprint("r", result))
		}
		if param.FreshArgs {
			facts = append(facts, "fresh")
		}
		facts = append(facts, reuseWords(param.Args)...)
		if len(facts) > 0 {
			words = append(words, fn.Signature().Params().At(i).Name()+":"+strings.Join(facts, ","))
		}
	}
	if s.FreshYields {
		words = append(words, "fresh")
	}
	return append(words, reuseWords(s.Yields)...)
}

func reuseWords(r facts.Reuse) (words []string) {
	if r.Buffers {
		words = append(words, "buffers")
	}
	for _, name := range r.Pointers {
		words = append(words, "*"+strings.TrimPrefix(name, testdata))
	}
	return words
}

// TestExpectations holds each exported function in testdata to the "want" line
// of its comment. A function without one must keep, write and return nothing.
func TestExpectations(t *testing.T) {
	for _, dir := range []string{
		"stores", "calls", "goroutines", "library", "streams", "tensors", "fresh", "variables", "native", "cgo",
	} {
		t.Run(dir, func(t *testing.T) {
			t.Parallel()
			p := load(t, testdata+dir)
			fns, docs := exported(p)
			require.NotEmpty(t, fns)
			for i, fn := range fns {
				s := summaryOf(t, p, fn)
				got := verdict(fn, s)
				if dir == "variables" && len(s.Sharing.Settings.Changes) > 0 {
					changes := slices.Sorted(slices.Values(s.Sharing.Settings.Changes))
					got = append(got, "globals="+strings.Join(changes, ","))
				}
				_, want, _ := strings.Cut(docs[i], "want ")
				assert.Equal(t, strings.TrimSpace(want), strings.Join(got, " "),
					"%s: %+v", contract.MemberName(fn), s.Params)
			}
		})
	}
}

func TestReasons(t *testing.T) {
	p := loadSource(t, "", map[string]string{"index.go": `package lib

import (
	"container/list"
	"sort"
)

type Index struct {
	rows  [][]float64
	order list.List
	hook  func([]float64, int8)
}

var last []float64

func (ix *Index) Add(x []float64)    { ix.rows = append(ix.rows, x) }
func (ix *Index) Global(x []float64) { last = x }
func (ix *Index) Hook(x []float64)   { ix.hook(x, 0) }
func (ix *Index) Go(x []float64)     { go sort.Float64sAreSorted(x) }
func (ix *Index) Set(x []float64)    { x[0] = 1 }
func (ix *Index) Push(x []float64)   { ix.order.PushBack(x) }
`})
	param := func(method string) Param {
		return p.Method(types.NewPointer(lookup(p, "Index").Type()), method).Params[0]
	}
	assert.Equal(t, "stored in field Index.rows (index.go:16)", param("Add").Kept)
	assert.Equal(t, "stored in package variable lib.last (index.go:17)", param("Global").Kept)
	assert.Equal(t, "passed to a call that cannot be resolved (index.go:18)", param("Hook").Kept)
	assert.Equal(t, "used by a goroutine that may outlive the call (index.go:19)", param("Go").Kept)
	assert.Equal(t, "assigned to (index.go:20)", param("Set").Written)
	assert.Regexp(t, `^stored in field Element\.\w+ \(list\.go:\d+\), through the call at index\.go:21$`,
		param("Push").Kept)
}

func TestMethodsAndInstances(t *testing.T) {
	p := load(t, testdata+"calls")
	kept := func(recv types.Type, name string) bool { return p.Method(recv, name).Params[0].Kept != "" }
	assert.True(t, kept(lookup(p, "Sink").Type(), "Take"), "one implementation keeps")
	assert.False(t, kept(lookup(p, "Meter").Type(), "Measure"), "no implementation keeps")
	assert.True(t, kept(types.NewPointer(lookup(p, "Outer").Type()), "Take"), "promoted")
	assert.Equal(t, Summary{}, p.Method(lookup(p, "Sink").Type(), "Missing"))

	onlyInt32 := lookup(p, "OnlyInt32").(*types.Func)
	for kind, want := range map[types.BasicKind]bool{types.Float32: false, types.Float64: false, types.Int32: true} {
		s := p.Function(onlyInt32, []types.Type{types.Typ[kind]})
		assert.Equal(t, want, s.Params[0].Kept != "", types.Typ[kind])
	}
}

// allow scales each budget to so many steps of a group's own, and forgets the answers under the earlier ones.
func allow(p *Program, steps int) {
	for m, b := range budgets {
		p.budgets[m] = budget{steps, steps * b.total / b.own, steps*b.abandonCost/b.own + 1, b.first}
	}
	p.treatments = memo.Table[*ssa.Function, *treatment]{}
	p.implementers = memo.Table[interfaceMethod, []implementers]{}
	p.funcCandidates = memo.Table[int, *funcCandidates]{}
}

func TestFailureIsCautious(t *testing.T) {
	p := load(t, testdata+"calls")
	s := p.Function(lookup(p, "Double").(*types.Func), nil)
	const why = "the analysis failed: type arguments are missing"
	assert.Equal(t, []Param{{Kept: why, Written: why, UsedByGoroutines: true, Results: []int{0}}}, s.Params)
	require.Len(t, p.Faults, 1)
	assert.Regexp(t, `^type arguments are missing \(flow\.go:\d+\)$`, p.Faults[0])
	p.Faults = nil

	allow(p, 1)
	s = summaryNamed(t, p, "Recursive")
	const tooMuch = "too much code to analyse"
	assert.Equal(t, []Param{{Kept: tooMuch, Written: tooMuch, UsedByGoroutines: true}}, s.Params)

	allow(p, budgets[precise].own)
	assert.Equal(t, []Param{{}}, summaryNamed(t, p, "Recursive").Params, "a failure leaves nothing behind")
}

// One callee that is too much should cost only what is passed to it.
func TestCostlyCalleeIsAbandoned(t *testing.T) {
	p := loadSource(t, "", map[string]string{"lib.go": "package lib\n" +
		"func F(a, b []float64) float64 { long(a); return b[0] }\n" +
		"func long(x []float64) {" + strings.Repeat("x = x[1:];", 1000) + "}\n"})
	allow(p, 500)
	s := summaryNamed(t, p, "F")
	assert.Equal(t, "passed to long, which is too much code to analyse (lib.go:2)", s.Params[0].Kept)
	assert.Equal(t, Param{}, s.Params[1])
	assert.True(t, s.Sharing.Settings.ReadsAny, "it may read any variable")
}

func TestDeterministic(t *testing.T) {
	for _, dir := range []string{"calls", "goroutines"} {
		first := load(t, testdata+dir)
		second := newProgram(first.Index)
		fns, _ := exported(first)
		for _, fn := range fns {
			assert.Equal(t, summaryOf(t, first, fn), summaryOf(t, second, fn), fn.Name())
		}
	}
}

func TestOrderPlaysNoPart(t *testing.T) {
	for _, dir := range []string{"calls", "goroutines", "fresh"} {
		forward := load(t, testdata+dir)
		backward := newProgram(forward.Index)
		fns, _ := exported(forward)
		want := map[*types.Func]Summary{}
		for _, fn := range fns {
			want[fn] = summaryOf(t, forward, fn)
		}
		for _, fn := range slices.Backward(fns) {
			assert.Equal(t, want[fn], summaryOf(t, backward, fn), fn.Name())
		}
	}
}

// Other functions neither use up the budget of F, nor do its work for it.
func TestVerdictDependsOnTheFunctionAlone(t *testing.T) {
	long := func(name string, n int) string {
		return "func " + name + "(x []float64) {" + strings.Repeat("x = x[1:];", n) + "}\n"
	}
	source := "package lib\n" + long("Costly", 2000) + long("Half", 150) + long("Rest", 150) +
		"func F(x []float64) { Half(x); Rest(x) }\n"
	p := loadSource(t, "", map[string]string{"lib.go": source})
	for _, steps := range []int{100, 400, 1000} {
		alone := newProgram(p.Index)
		after := newProgram(p.Index)
		allow(alone, steps)
		allow(after, steps)
		for _, name := range []string{"Costly", "Half", "Rest"} {
			summaryNamed(t, after, name)
		}
		assert.Equal(t, summaryNamed(t, alone, "F"), summaryNamed(t, after, "F"), "with %d steps", steps)
	}
}

func TestConcurrent(t *testing.T) {
	p := load(t, testdata+"goroutines")
	for name, want := range map[string]bool{
		"WaitGroupGo": true, "PanicReachesPython": true, "NestedGroups": true, "FireAndForget": true,
		"OnlyNumbersLeave": false,
	} {
		assert.Equal(t, want, summaryNamed(t, p, name).Params[0].UsedByGoroutines, name)
	}
}

func TestStored(t *testing.T) {
	p := load(t, testdata+"fresh")
	fields := lookup(p, "Trainer").Type().Underlying().(*types.Struct)
	assert.Equal(t, []string{"*fresh.Progress"}, reuseWords(p.ReuseOfStored(fields.Field(0).Type())))
	assert.Equal(t, []string{"buffers"}, reuseWords(p.ReuseOfStored(fields.Field(1).Type())),
		"the nodes of a tree keep their identity")
}
