package flow

import (
	"errors"
	"go/types"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// allVerdicts spells the summary of each exported function. The numbers of the types are those of numbering.
func allVerdicts(t *testing.T, p, numbering *Program) (all []string) {
	fns, _ := exported(p)
	for _, fn := range fns {
		all = append(all, fn.FullName()+spell(numbering, summaryOf(t, p, fn)))
	}
	return all
}

func TestConcurrentVerdictsAreThoseOfOneCore(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(maxWorkers))
	for _, dir := range []string{"calls", "goroutines", "fresh", "sharing", "library", "native"} {
		loaded := load(t, testdata+dir)
		// With few steps, a verdict also shows what the budget was charged.
		for _, steps := range []int{budgets[precise].own, 60, 300} {
			parallel, serial := newProgram(loaded.Index), newProgram(loaded.Index)
			allow(parallel, steps)
			allow(serial, steps)
			got, err := InParallel(parallel, func() ([]string, error) { return allVerdicts(t, parallel, loaded), nil })
			require.NoError(t, err)
			assert.Equal(t, allVerdicts(t, serial, loaded), got, "%s with %d steps", dir, steps)
		}
	}
}

var keeperAndReader = `package lib

var last []float64

func Keep(x []float64) { last = x }
func Read(x []float64) { println(x[0]) }
`

func TestAQuestionThatAnAnswerRaisesIsAnsweredToo(t *testing.T) {
	p := loadSource(t, "", map[string]string{"lib.go": keeperAndReader})
	errNotKept := errors.New("not kept")
	runs := 0
	mode, err := InParallel(p, func() (Sharing, error) {
		runs++
		if summaryNamed(t, p, "Keep").Params[0].Kept == "" {
			return Sharing{}, errNotKept
		}
		return summaryNamed(t, p, "Read").Sharing, nil
	})
	require.NoError(t, err, "the error came from a stand-in")
	assert.False(t, mode.Settings.ReadsAny, "as a stand-in does")
	assert.Equal(t, 3, runs)
}

func TestWorkRunsOnceIfTheCacheHasEveryAnswer(t *testing.T) {
	c := openCache(t, t.TempDir(), "one")
	for _, want := range []int{2, 1} {
		p := loadSource(t, "", map[string]string{"lib.go": keeperAndReader})
		c.Restore(p)
		runs := 0
		kept, err := InParallel(p, func() (string, error) {
			runs++
			return summaryNamed(t, p, "Keep").Params[0].Kept, nil
		})
		require.NoError(t, err)
		assert.Equal(t, "stored in package variable lib.last (lib.go:5)", kept)
		assert.Equal(t, want, runs)
		require.NoError(t, c.Save(p))
	}
}

func TestASignatureCanRuleOutTheSearchOfAllFunctions(t *testing.T) {
	p := loadSource(t, "", map[string]string{"lib.go": `package lib

import "reflect"

type Progress struct{ Step int }

var Sealed func(reflect.Value)
var hidden func(*Progress, int)
var Open func(*Progress)

var current Progress

func Train() {
	Open(&current)
	current.Step++
}
`})
	reuse := func(variable string) (pointers []string, attempts int64) {
		before := p.attempts.Load()
		pointers = p.ReuseOfStored(lookup(p, variable).(*types.Var).Type()).Pointers
		return pointers, p.attempts.Load() - before
	}
	for _, variable := range []string{"Sealed", "hidden"} {
		pointers, attempts := reuse(variable)
		assert.Empty(t, pointers, variable)
		assert.EqualValues(t, 1, attempts, "only the signature of %s is examined", variable)
	}
	pointers, attempts := reuse("Open")
	assert.Equal(t, []string{"example.com/lib.Progress"}, pointers)
	assert.EqualValues(t, 2, attempts)
}
