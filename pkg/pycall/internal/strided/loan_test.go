package strided

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

func lend(ls *Loans, low, high uintptr, flags dlpack.Flags) *core.TensorRef {
	ref := &core.TensorRef{Flags: flags}
	ls.Add(Loan{Low: low, High: high, Ref: ref})
	return ref
}

func TestFindGivesTheSameAnswersForFewLoansAndForMany(t *testing.T) {
	for _, others := range []uintptr{0, 2 * fewLoans} {
		var ls Loans
		readOnly := lend(&ls, 100, 200, dlpack.ReadOnly)
		writable := lend(&ls, 120, 160, 0)
		lend(&ls, 130, 140, 0)
		copied := lend(&ls, 300, 400, dlpack.IsCopied)
		overCopied := lend(&ls, 350, 450, 0)
		for i := range others {
			lend(&ls, 1000+10*i, 1010+10*i, 0)
		}
		assert.Same(t, readOnly, ls.Find(100, 200))
		assert.Same(t, writable, ls.Find(125, 135), "a writable loan wins")
		assert.Same(t, writable, ls.Find(145, 160), "past the end of a loan inside it")
		assert.Same(t, readOnly, ls.Find(150, 161))
		assert.Same(t, copied, ls.Find(300, 360))
		assert.Same(t, overCopied, ls.Find(360, 370), "a producer's copy is not writable")
		assert.Nil(t, ls.Find(99, 101))
		assert.Nil(t, ls.Find(200, 201))
		assert.Nil(t, ls.Find(340, 410), "no one loan holds it")
	}
}

func TestResetForgetsTheIndex(t *testing.T) {
	var ls Loans
	for _, base := range []uintptr{1000, 5000} {
		first := lend(&ls, base, base+1, 0)
		for i := range uintptr(fewLoans) {
			lend(&ls, base+1+i, base+2+i, 0)
		}
		assert.Same(t, first, ls.Find(base, base+1))
		ls.Reset()
		assert.Nil(t, ls.Find(base, base+1))
	}
}

func TestAFewLoansAllocateNothingInLaterCalls(t *testing.T) {
	var ls Loans
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		for range fewLoans {
			ls.Add(Loan{})
		}
		ls.Reset()
	}))
}
