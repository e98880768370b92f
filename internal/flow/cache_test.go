package flow

import (
	"fmt"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/internal/flow/program"
)

// openCache opens the Cache in dir for an analyser whose program is the given text.
func openCache(t *testing.T, dir, analyser string) *Cache {
	t.Helper()
	program := filepath.Join(t.TempDir(), "analyser")
	require.NoError(t, os.WriteFile(program, []byte(analyser), 0o600))
	c, err := OpenCache(dir, program)
	require.NoError(t, err)
	return c
}

// spell writes all of a Summary, with one number for all the types that are identical.
func spell(p *Program, s Summary) string {
	var numbers [][]int
	take := func(list *[]types.Type) {
		var these []int
		for _, t := range *list {
			these = append(these, p.TypeID(t))
		}
		numbers = append(numbers, these)
		*list = nil
	}
	accesses := append([]Access{s.Sharing.Receiver}, s.Sharing.Params...)
	variables := slices.SortedFunc(maps.Keys(s.Sharing.Variables), func(a, b *types.Var) int {
		return int(a.Pos() - b.Pos())
	})
	for _, v := range variables {
		accesses = append(accesses, s.Sharing.Variables[v])
	}
	for i := range accesses {
		take(&accesses[i].Changes)
		take(&accesses[i].Shares)
	}
	take(&s.Sharing.ResultsShare)
	s.Sharing.Receiver = Access{}
	s.Sharing.Params = nil
	s.Sharing.Variables = nil
	return fmt.Sprintf("%+v %v %v %v", s, variables, accesses, numbers)
}

func TestSavedVerdictsAreThoseOfTheAnalysis(t *testing.T) {
	for _, dir := range []string{"calls", "fresh", "sharing", "variables"} {
		t.Run(dir, func(t *testing.T) {
			t.Parallel()
			c := openCache(t, t.TempDir(), "one")
			verdicts := func(p *Program) (all []string) {
				fns, _ := exported(p)
				for _, fn := range fns {
					all = append(all, fn.FullName()+spell(p, summaryOf(t, p, fn)))
				}
				return all
			}
			first := load(t, testdata+dir)
			second := newProgram(first.Index)
			assert.False(t, c.Restore(first))
			want := verdicts(first)
			require.NoError(t, c.Save(first))

			assert.True(t, c.Restore(second))
			assert.Equal(t, want, verdicts(second))
			assert.Zero(t, second.attempts.Load(), "nothing was analysed again")
		})
	}
}

func TestEachQuestionHasItsOwnVerdict(t *testing.T) {
	c := openCache(t, t.TempDir(), "one")
	files := map[string]string{"lib.go": `package lib

var last any

type Keeper []int
type Reader []int
type Progress struct{ Losses []float64 }

func (k Keeper) Use(x []int)  { last = x }
func (k Keeper) Read(x []int) {}
func (r Reader) Use(x []int)  {}

func OnlyInt32[T any](x []T) []T {
	if y, ok := any(x).([]int32); ok {
		last = y
		return x
	}
	return make([]T, 1)
}
`}
	for _, restored := range []bool{false, true} {
		p := loadSource(t, "", files)
		assert.Equal(t, restored, c.Restore(p))
		keeper := lookup(p, "Keeper").Type()
		reader := lookup(p, "Reader").Type()
		sig := keeper.(*types.Named).Method(0).Signature()
		generic := lookup(p, "OnlyInt32").(*types.Func)
		int32s := []types.Type{types.Typ[types.Int32]}
		int64s := []types.Type{types.Typ[types.Int64]}
		callable := func(param types.Type) types.Type {
			return types.NewSignatureType(nil, nil, nil, types.NewTuple(types.NewParam(0, nil, "", param)), nil, false)
		}

		assert.NotEmpty(t, p.ValueMethod(keeper, "Use", sig).Params[1].Kept)
		assert.Empty(t, p.ValueMethod(keeper, "Read", sig).Params[1].Kept)
		assert.Empty(t, p.ValueMethod(reader, "Use", sig).Params[1].Kept)
		assert.NotEmpty(t, p.Method(types.NewPointer(keeper), "Use").Params[0].Kept)
		assert.Empty(t, p.Method(types.NewPointer(keeper), "Read").Params[0].Kept)
		assert.Empty(t, p.Method(types.NewPointer(reader), "Use").Params[0].Kept)
		assert.NotEmpty(t, p.Function(generic, int32s).Params[0].Kept)
		assert.Empty(t, p.Function(generic, int64s).Params[0].Kept)
		assert.False(t, p.GivesNew(generic, int32s))
		assert.True(t, p.GivesNew(generic, int64s))
		assert.True(t, p.ReuseOfStored(callable(lookup(p, "Progress").Type())).Buffers)
		assert.False(t, p.ReuseOfStored(callable(types.Typ[types.Int])).Buffers)

		assert.Equal(t, restored, p.attempts.Load() == 0, "whether all came from the cache")
		require.NoError(t, c.Save(p))
	}
}

func TestAVerdictOnALocalTypeIsWorkedOutAgain(t *testing.T) {
	c := openCache(t, t.TempDir(), "one")
	files := map[string]string{"lib.go": `package lib

type state struct{ other string }
type End struct{ shared any }

func Pipe() (*End, *End) {
	type state struct{ n int }
	s := new(state)
	return &End{s}, &End{s}
}
`}
	for range 2 {
		p := loadSource(t, "", files)
		assert.False(t, c.Restore(p))
		common := summaryNamed(t, p, "Pipe").Sharing.ResultsShare
		require.NotEmpty(t, common)
		assert.Equal(t, "struct{n int}", common[0].(*types.Pointer).Elem().Underlying().String())
		require.NoError(t, c.Save(p))
	}
}

// In each case F borrows its argument, until a change that leaves its own text as it was.
func TestAChangeGivesANewVerdict(t *testing.T) {
	const (
		reads   = "\nfunc Use(x []float64) { println(x[0]) }\n"
		keeps   = "\nvar last []float64\n\nfunc Use(x []float64) { last = x }\n"
		caller  = "package lib\n\nfunc F(x []float64) { Use(x) }\n"
		inLib   = "\npackage lib\n"
		tagged  = "//go:build fast\n"
		general = "//go:build !fast\n"
	)
	type files = map[string]string
	byTag := files{"lib.go": caller, "a.go": general + inLib + reads, "b.go": tagged + inLib + keeps}
	for name, tc := range map[string]struct {
		before, edits files
		goflags       string // after the change
	}{
		"a callee": {
			before: files{"lib.go": caller, "use.go": inLib + reads},
			edits:  files{"use.go": inLib + keeps},
		},
		"a callee in another package": {
			before: files{
				"lib.go":     "package lib\n\nimport \"example.com/lib/dep\"\n\nfunc F(x []float64) { dep.Use(x) }\n",
				"dep/dep.go": "package dep\n" + reads,
			},
			edits: files{"dep/dep.go": "package dep\n" + keeps},
		},
		"a callee in a file that goes through cgo": {
			before: files{"lib.go": caller, "use.go": inLib + "import \"C\"\n" + reads},
			edits:  files{"use.go": inLib + "import \"C\"\n" + keeps},
		},
		"a new implementation of an interface": {
			before: files{"lib.go": `package lib

type user interface{ use([]float64) }
type reader struct{}

var chosen user = reader{}

func (reader) use(x []float64) {}
func F(x []float64)            { chosen.use(x) }
`},
			edits: files{
				"keeper.go": inLib + "type keeper struct{ x []float64 }\n\n" +
					"func (k *keeper) use(x []float64) { k.x = x }\n",
			},
		},
		"a build tag in GOFLAGS": {before: byTag, goflags: "-tags=fast"},
		"a build tag in a file": {
			before: byTag,
			edits:  files{"a.go": tagged + inLib + reads, "b.go": general + inLib + keeps},
		},
		"the twin of a function in assembly, which is not compiled": {
			before: files{
				"lib.go": caller, "use.s": "",
				"fast.go": "//go:build !purego\n" + inLib + "\nfunc Use(x []float64)\n",
				"pure.go": "//go:build purego\n" + inLib + reads,
			},
			edits: files{"pure.go": "//go:build purego\n" + inLib + keeps},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := openCache(t, t.TempDir(), "one")
			dir, env, path := module(t, "", maps.Clone(tc.before))
			build := func(env []string) (kept, restored bool) {
				p, err := Load(dir, env, []string{path})
				require.NoError(t, err)
				restored = c.Restore(p)
				kept = summaryNamed(t, p, "F").Params[0].Kept != ""
				require.NoError(t, c.Save(p))
				return kept, restored
			}
			for _, again := range []bool{false, true} {
				kept, restored := build(env)
				assert.False(t, kept)
				assert.Equal(t, again, restored)
			}
			writeFiles(t, dir, tc.edits)
			kept, restored := build(append(slices.Clone(env), "GOFLAGS="+tc.goflags))
			assert.True(t, kept)
			assert.False(t, restored)
		})
	}
}

var reader = map[string]string{"lib.go": "package lib\n\nfunc F(x []float64) float64 { return x[0] }\n"}

func TestTheDigestFollowsSettingsButNotTheDirectory(t *testing.T) {
	digest := func(language string, settings ...string) program.Digest {
		files := maps.Clone(reader)
		files["c.go"] = "package lib\n\n// int one(void) { return 1; }\nimport \"C\"\n\nvar One = C.one()\n"
		files["go.mod"] = "module example.com/lib\n\ngo " + language + "\n"
		dir, env, path := module(t, "", files)
		p, err := Load(dir, append(env, settings...), []string{path})
		require.NoError(t, err)
		return p.Digest
	}
	plain := digest("1.22")
	assert.Equal(t, plain, digest("1.22"))
	assert.NotEqual(t, plain, digest("1.21"), "loop variables are shared between turns")
	assert.NotEqual(t, digest("1.22", "CGO_ENABLED=0", "GOARCH=amd64"), digest("1.22", "CGO_ENABLED=0", "GOARCH=arm64"))
}

func TestAnotherAnalyserGivesANewVerdict(t *testing.T) {
	dir := t.TempDir()
	kept := func(analyser string, steps int) string {
		c := openCache(t, dir, analyser)
		p := loadSource(t, "", maps.Clone(reader))
		allow(p, steps)
		c.Restore(p)
		s := summaryNamed(t, p, "F")
		require.NoError(t, c.Save(p))
		return s.Params[0].Kept
	}
	assert.Equal(t, "", kept("one", 1000))
	assert.Equal(t, "", kept("one", 0), "the same analyser is not asked again")
	assert.Equal(t, "too much code to analyse", kept("another", 0))
}

func TestADamagedEntryIsReplaced(t *testing.T) {
	dir := t.TempDir()
	c := openCache(t, dir, "one")
	build := func() (restored bool) {
		p := loadSource(t, "", maps.Clone(reader))
		restored = c.Restore(p)
		assert.Equal(t, []Param{{}}, summaryNamed(t, p, "F").Params)
		require.NoError(t, c.Save(p))
		return restored
	}
	build()
	entries, err := filepath.Glob(filepath.Join(dir, "*", "*-d"))
	require.NoError(t, err)
	require.Len(t, entries, 1)
	text, err := os.ReadFile(entries[0])
	require.NoError(t, err)
	damaged := strings.Replace(string(text), `"UsedByGoroutines":false`, `"UsedByGoroutines": true`, 1)
	require.NotEqual(t, string(text), damaged)
	require.NoError(t, os.WriteFile(entries[0], []byte(damaged), 0o600))

	assert.False(t, build())
	assert.True(t, build())
}
