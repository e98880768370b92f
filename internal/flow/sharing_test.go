package flow

import (
	"go/types"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/internal/flow/contract"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// sharingVerdict writes what a function shares as a "want" comment does: "p:reads,writes brief".
func sharingVerdict(p *Program, fn *types.Func, s Sharing) string {
	describe := func(words []string, v *types.Var, a Access) []string {
		var modes []string
		for i, name := range []string{"reads", "writes", "mayWait", "stored", "returned"} {
			if a.Mode&(1<<i) != 0 {
				modes = append(modes, name)
			}
		}
		if len(modes) == 0 {
			return words
		}
		return append(words, v.Name()+":"+strings.Join(modes, ","))
	}
	words := describe(nil, fn.Signature().Recv(), s.Receiver)
	for i, a := range s.Params {
		if v := fn.Signature().Params().At(i); !p.crossesByValue(v.Type()) && !isFunction(v.Type()) {
			words = describe(words, v, a)
		}
	}
	first := len(words)
	for v, a := range s.Variables {
		words = describe(words, v, a)
	}
	slices.Sort(words[first:])
	for i, holds := range []bool{len(s.ResultsShare) > 0, s.SingleWordAccess} {
		if holds {
			words = append(words, []string{"common", "brief"}[i])
		}
	}
	return strings.Join(words, " ")
}

func TestSharing(t *testing.T) {
	t.Parallel()
	p := load(t, testdata+"sharing")
	fns, docs := exported(p)
	require.NotEmpty(t, fns)
	for i, fn := range fns {
		_, want, _ := strings.Cut(docs[i], "want ")
		got := sharingVerdict(p, fn, summaryOf(t, p, fn).Sharing)
		assert.Equal(t, strings.TrimSpace(want), got, contract.MemberName(fn))
	}

	fit := p.Method(types.NewPointer(lookup(p, "Plain").Type()), "Fit").Sharing.Receiver
	assert.Equal(t, []types.Type{types.NewSlice(types.Typ[types.Float64])}, fit.Changes, "the dataset is only read")
}

func TestWhatAFailureLeavesBehind(t *testing.T) {
	t.Parallel()
	p := load(t, testdata+"tearing")
	fns, docs := exported(p)
	require.NotEmpty(t, fns)
	for i, fn := range fns {
		var found []string
		mode := summaryOf(t, p, fn).Sharing.Receiver.Mode
		if mode&facts.LeavesHalfChanged != 0 {
			found = append(found, "tears")
		}
		if mode&facts.LeavesLock != 0 {
			found = append(found, "locked")
		}
		_, want, _ := strings.Cut(docs[i], "want ")
		assert.Equal(t, strings.TrimSpace(want), strings.Join(found, " "), fn.Name())
	}

	ledger := lookup(p, "Ledger").Type().Underlying().(*types.Struct)
	guards := map[string]string{}
	for field := range ledger.Fields() {
		if mutex := p.MutexFor(ledger, field); mutex != nil {
			guards[field.Name()] = mutex.Name()
		}
	}
	assert.Equal(t, map[string]string{"a": "mu", "names": "RWMutex"}, guards)
	assert.Equal(t, []int{5}, p.Method(types.NewPointer(lookup(p, "Ledger").Type()), "Names").Sharing.Unlocked)
}
