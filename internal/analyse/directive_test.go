package analyse

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDirectivesReachTheirParameters(t *testing.T) {
	fn := functionOf(t, bound(t), "directed")
	a := fn.Params[0]
	tensor := fn.Params[1]
	lent := fn.Params[2]
	copied := fn.Params[3]
	assert.Equal(t, []string{"n", "3"}, a.Shape)
	assert.EqualValues(t, 'F', a.Order)
	assert.Equal(t, []string{}, tensor.Shape, "rank 0 is not the same as any rank")
	assert.Equal(t, "cuda:1", fmt.Sprint(tensor.Device, ":", tensor.DeviceID))
	assert.False(t, lent.Kept)
	assert.True(t, copied.Copy)
	assert.Equal(t, "own_copy", fn.Returns.Like)
	assert.Empty(t, fn.Doc)
}

func TestFaultyDirectivesAreErrorsAtTheirLines(t *testing.T) {
	faults := [][2]string{
		{"//dlpackgo:borow x", "unknown directive dlpackgo:borow"},
		{"//dlpackgo:Skip", "unknown directive dlpackgo:Skip"},
		{"// dlpackgo:skip", "a directive starts with exactly"},
		{"//dlpackgo: skip", "a directive starts with exactly"},
		{"//dlpack:skip", "a directive starts with exactly"},
		{"//DLPackGo:copy x", "a directive starts with exactly"},
		{"//dlpackgo:", "a directive starts with exactly"},
		{"//dlpackgo:skip x", "dlpackgo:skip takes no arguments"},
		{"//dlpackgo:copy", "dlpackgo:copy needs an argument"},
		{"//dlpackgo:copy y", `dlpackgo:copy: the function has no parameter "y"`},
		{"//dlpackgo:borrow x n", `dlpackgo:borrow: parameter "n" takes no tensor`},
		{"//dlpackgo:returns x", "want dlpackgo:returns like=PARAMETER"},
		{"//dlpackgo:returns like=y", `dlpackgo:returns: the function has no parameter "y"`},
		{"//dlpackgo:arg x", "dlpackgo:arg needs shape="},
		{"//dlpackgo:arg x shap=(3)", `unknown option "shap=(3)"`},
		{"//dlpackgo:arg x shape=3", "want a shape such as (n,3)"},
		{"//dlpackgo:arg x shape=(3", "want a shape such as (n,3)"},
		{"//dlpackgo:arg x shape=(-1)", "want a number, a name or _"},
		{"//dlpackgo:arg x shape=(n,,3)", "want a number, a name or _"},
		{"//dlpackgo:arg x shape=(n 3)", "want a number, a name or _"},
		{"//dlpackgo:arg x order=c", "want order=C"},
		{"//dlpackgo:arg x order=F", "want order=C"},
		{"//dlpackgo:arg x device=gpu", "want device=cpu, cuda or cuda:N"},
		{"//dlpackgo:arg x device=cuda", "device=cuda needs a *dlpack.Tensor"},
	}
	source := "package p\n"
	for i, fault := range faults {
		source += fmt.Sprintf("%s\nfunc F%d(x []int, n int) {}\n", fault[0], i)
	}
	_, err := fromSource(t, source)
	require.Error(t, err)
	for i, fault := range faults {
		assert.Contains(t, err.Error(), fmt.Sprintf("p.go:%d:1: %s", 2+2*i, fault[1]), fault[0])
	}
	assert.Len(t, strings.Split(err.Error(), "\n"), len(faults))
}

func TestADirectiveThatWouldHaveNoEffectIsAnError(t *testing.T) {
	_, err := fromSource(t, `package p

//dlpackgo:copy x

func Apart(x []int) {
	//dlpackgo:skip
}

//dlpackgo:copy X
type T struct{ X []int }
`)
	for _, at := range []string{"3:1: dlpackgo:copy", "6:2: dlpackgo:skip", "9:1: dlpackgo:copy"} {
		assert.ErrorContains(t, err, "p.go:"+at+" must be in the comment directly above a function")
	}
}

func TestSkipFitsEveryDeclaration(t *testing.T) {
	m, err := fromSource(t, `package p

// Prose may mention dlpackgo:skip.
type T struct {
	Kept int
	//dlpackgo:skip
	Field int
}

//dlpackgo:skip
func (T) Method() {}

//dlpackgo:skip
const A, B = 1, 2

var V int //dlpackgo:skip
`)
	require.NoError(t, err)
	why := errSkip.Error()
	want := map[string]string{"T.Field": why, "T.Method": why, "A": why, "B": why, "V": why}
	assert.Equal(t, want, reasons(m.Report.Skipped()))
	require.Len(t, m.Classes, 1)
	assert.Len(t, m.Classes[0].Fields, 1)
}
